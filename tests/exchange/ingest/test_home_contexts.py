"""Causes from the contexts of Home Assistant's states, in the recorder's own columns."""

import json
import sqlite3
from contextlib import closing

USER = bytes(range(16))
ENTITIES = {
    "person.ana": {"friendly_name": "Ana", "user_id": USER.hex()},
    "automation.dusk": {"friendly_name": "At dusk"},
    "script.film": {"friendly_name": "Film time"},
    "light.hall": {"friendly_name": "Hall"},
    "light.sofa": {"friendly_name": "Sofa"},
    "fan.attic": {"friendly_name": "Fan"},
}
# An entity, its state, the minute, that of its last change if only attributes changed, a context and a user.
STATES = [
    *((key, "on" if "auto" in key else "off", 0, None, key, None) for key in ENTITIES),
    ("automation.dusk", "on", 10, 0, "run", None),
    ("light.hall", "on", 11, None, "run", None),
    ("script.film", "on", 20, None, "tap", USER),
    ("light.sofa", "on", 21, None, "tap", USER),
    ("light.hall", "off", 30, None, "wall", None),
    # One call switches the automation off and the fan on.
    ("automation.dusk", "off", 40, None, "call", USER),
    ("fan.attic", "on", 41, None, "call", USER),
]
TABLES = """
    CREATE TABLE recorder_runs (run_id);
    CREATE TABLE states_meta (metadata_id, entity_id);
    CREATE TABLE state_attributes (attributes_id, shared_attrs);
    CREATE TABLE states (state_id INTEGER PRIMARY KEY, metadata_id, attributes_id, state, last_updated_ts,
        last_changed_ts, context_id_bin, context_user_id_bin);
"""


def test_the_recorder_names_automations_scripts_and_persons(mem, cli, tmp_path):
    path, start = tmp_path / "home-assistant_v2.db", 1_750_000_000.0
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(TABLES)
        for key, attributes in ENTITIES.items():
            database.execute("INSERT INTO states_meta VALUES (?, ?)", [key, key])
            database.execute("INSERT INTO state_attributes VALUES (?, ?)", [key, json.dumps(attributes)])
        for key, state, minute, changed, context, user in STATES:
            times = start + 60 * minute, None if changed is None else start + 60 * changed
            row = [key, key, state, *times, context.encode(), user]
            database.execute("INSERT INTO states VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
    cli(mem, "ingest", path)
    assert {(each.effect, each.cause) for each in mem.causes()} == {
        ("Hall off → on", "At dusk"),
        ("Film time off → on", "Ana"),
        ("Sofa off → on", "Film time"),
        ("At dusk on → off", "Ana"),
        ("Fan off → on", "Ana"),
    }
    assert mem.ask("Why did the hall light come on?").value == "At dusk"
