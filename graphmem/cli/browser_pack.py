"""`graphmem browser-pack`: the queries of cypher/queries, written for one space, and a style."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated
from zipfile import ZipFile

import typer

from graphmem.cli.common import SPACE, STORE, AsJson, Store, asking, print_json, remark, say
from graphmem.core.errors import Error
from graphmem.core.handle import connection_of
from graphmem.core.values import space_name
from graphmem.engine.store.cypher_files import cypher_folder
from graphmem.memory import Memory
from graphmem.semantic.graph.cypher import literal
from graphmem.semantic.graph.schema import INFO

commands = typer.Typer()

# As they stand in cypher/queries, the queries can be pasted once the demo is loaded. A pack replaces these.
_SPACE, _ZONE, _POINT = "'demo'", "'UTC'", "{x: 0.0, y: 0.0}"
_THING, _SUBJECT, _MENTIONED, _EVENT = "'Keys'", "'Ana'", "'Blue coat'", "'sleep'"
_NAMES, _NO_NAME = (_THING, _SUBJECT, _MENTIONED, _EVENT), "write a label here"
_EPISODES, _FACTS, _NOTES = 200, 1_000, 20


@commands.command()
def browser_pack(
    folder: Annotated[Path, typer.Argument(help="Where to write the two files.")] = Path(),
    space: Annotated[str, typer.Option(envvar="GRAPHMEM_SPACE", help="The space to query.")] = SPACE,
    as_json: AsJson = False,
    store: Store = STORE,
) -> None:
    """Write ready-made queries and a style, as files to drop on Neo4j Browser."""
    chosen = {_SPACE: literal(space_name(space))} | dict.fromkeys(_NAMES, literal(_NO_NAME))
    lacking: set[str] = set()
    try:
        with asking(store, space) as mem:
            chosen |= _taken_from(mem)
            lacking = _without_data(mem, chosen)
            if "://" not in store and space in mem.spaces():
                remark(f"Browser sees only Neo4j; move the space there from {store} with export and import")
    except Error as error:
        remark(f"the queries name nothing and count days in UTC, since the space can't be read: {error}")
    written = re.compile("|".join(map(re.escape, chosen)))
    queries, style = folder / "graphmem-queries.zip", folder / "graphmem.grass"
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(queries, "w") as archive:
        for path in sorted((cypher_folder() / "queries").glob("*.cypher")):
            if path.stem[3:] in lacking:
                continue
            title, _, text = path.read_text("utf-8").partition("\n")
            # Browser makes a folder of favourites from the archive's folder, and titles from first lines.
            text = written.sub(lambda found: chosen[found[0]], text)
            archive.writestr(f"graphmem {space}/{path.name}", f"{title} ({space})\n{text}")
    style.write_bytes((cypher_folder() / "style.grass").read_bytes())
    if as_json:
        print_json({"queries": str(queries), "style": str(style), "space": space})
        return
    say("Drop these on Neo4j Browser's window, one at a time:")
    say(f"  {style}: a colour and a caption for each label")
    say(f"  {queries}: queries on space {space!r}, which appear under Favorites")


def _taken_from(mem: Memory) -> dict[str, str]:
    """For each query that names something, what the space has most to say about."""
    episodes = mem.episodes.list_recent(_EPISODES)
    visits = dict.fromkeys((item.label, e.location_label) for e in episodes for item in e.entities)
    things = Counter(label for label, _ in visits)
    # A speaker is wherever a conversation is, and so says little of history.
    notes = mem.notes.list_recent(_NOTES)
    for speaker in {note.actor for note in notes if note.actor in things}:
        things[str(speaker)] = 0
    edges = (edge for note in notes for edge in mem.graph.get_edges_from(note.id, "mentions"))
    targets = (mem.graph.get_node(id_) for id_, _ in Counter(edge.target_id for edge in edges).most_common())
    names = {
        _THING: _commonest(things),
        _SUBJECT: _commonest(Counter(fact.subject for fact in mem.facts.match(limit=_FACTS))),
        _MENTIONED: next((node.label for node in targets if node and node.node_type == "entity"), None),
        _EVENT: next((str(row.key) for row in mem.measure(by="event") if row.seconds), None),
        _ZONE: connection_of(mem).call(INFO).timezone,
    }
    chosen = {written: literal(name) for written, name in names.items() if name}
    for nearest in mem.near([0, 0], limit=1):
        x, y, *_ = nearest.position or (0, 0)
        chosen[_POINT] = f"{{x: {x:.2f}, y: {y:.2f}}}"
    return chosen


def _without_data(mem: Memory, chosen: dict[str, str]) -> set[str]:
    """Returns the names of the queries that would give nothing. A space that is still empty gets them all."""
    stats, unnamed = mem.stats(), literal(_NO_NAME)
    nodes, edges = stats.nodes, stats.edges
    has_data = {
        "map_of_places": nodes["location"],
        "typical_where": edges["typical_in"],
        "things_and_places": edges["typical_in"],
        "episode_and_neighbours": nodes["episode"],
        "one_day": nodes["episode"] or stats.open_streams,
        "object_history": chosen[_THING] != unnamed,
        "causes": edges["caused_by"],
        "what_follows_what": edges["followed_by"],
        "facts_about_a_thing": chosen[_SUBJECT] != unnamed,
        "notes_about_a_thing": chosen[_MENTIONED] != unnamed,
        "lesson_and_evidence": mem.lessons(),
        "people_and_their_facts": any(fact.object_id is not None for fact in mem.facts.match(limit=_FACTS)),
        "where_now": edges["typical_in"] or _POINT in chosen or mem.measure(by="state"),
        "when_last": mem.measure(by="event"),
        "time_per_day": chosen[_EVENT] != unnamed,
        "what_is_near": _POINT in chosen,
        "open_frames": stats.open_streams,
        "learned_causes": any(cause.origin == "inferred" for cause in mem.causes()),
        "routines": mem.routines(),
    }
    return {name for name, data in has_data.items() if not data and any(nodes.values())}


def _commonest(counts: Counter[str]) -> str | None:
    return max(counts, key=counts.__getitem__, default=None)
