"""What can be held of the Docker files without an engine."""

from pathlib import Path

import yaml

from graphmem.engine.store.distribution import DEFAULT_VERSION, Release

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker" / "compose.yaml").read_text())


def test_compose_publishes_only_on_loopback_and_has_no_default_password():
    neo4j, service = COMPOSE["services"].values()
    assert {port.split(":")[0] for port in neo4j["ports"] + service["ports"]} == {"127.0.0.1"}
    assert neo4j["environment"]["NEO4J_AUTH"].startswith("neo4j/${NEO4J_PASSWORD:?")
    assert service["environment"]["NEO4J_PASSWORD"].startswith("${NEO4J_PASSWORD:?")


def test_compose_spells_its_neo4j_settings_as_the_launcher_does():
    # An unknown key stops Neo4j from starting, and the launcher's keys are tried on a real one.
    neo4j = COMPOSE["services"]["neo4j"]
    settings = {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in neo4j["environment"].items()
    }
    assert neo4j["image"] == f"neo4j:{DEFAULT_VERSION}-community"
    assert settings["dbms.usage_report.enabled"] == "false"
    launchers = Release(DEFAULT_VERSION).settings(7687, 7474, "512m")
    assert settings.keys() - launchers.keys() == {"AUTH", "server.memory.heap.max_size"}
