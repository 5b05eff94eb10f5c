"""No query that a common call sends may scan, or its cost would grow with every other space's data."""

import os
from itertools import islice

import neo4j
import pytest

from benchmarks.speed import workload
from graphmem.engine.store.neo4j import queries

pytestmark = pytest.mark.parametrize("store", ["neo4j"], indirect=True)

HOT = ["HEAD", "LOCK", "WRITE", "NODES", "NODES_BY_ID", "RECORDS", "SCAN", "EDGES", "REMOVE"]
HOT += ["HEAD_AND_NODES", "OUTLINE_NODES", "OUTLINE_EDGES"]


@pytest.fixture
def statements(monkeypatch):
    """The parameters of each query that the real driver sends from now on."""
    sent = {}

    def watched(run):
        def watching(self, query, parameters):
            sent[query] = parameters
            return run(self, query, parameters)

        return watching

    for sender in (neo4j.Session, neo4j.Transaction):
        monkeypatch.setattr(sender, "run", watched(sender.run))
    return sent


@pytest.fixture
def session(neo4j_uri):
    auth = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
    with (
        neo4j.GraphDatabase.driver(neo4j_uri, auth=auth, telemetry_disabled=True) as driver,
        driver.session(database=os.environ.get("NEO4J_DATABASE", "neo4j")) as session,
    ):
        yield session


def operators(plan):
    return [plan["operatorType"], *(name for child in plan.get("children", ()) for name in operators(child))]


def scans(session, query, parameters):
    options, _, rest = query.partition("\n") if query.startswith("CYPHER") else ("", "", query)
    plan = session.run(f"{options} EXPLAIN {rest}", parameters).consume().plan
    return [name for name in operators(plan) if "Scan" in name]


def test_no_query_of_a_working_day_scans(open_space, statements, session):
    writer = open_space()
    seen = list(islice(workload.observations(), 20))
    writer.observe_many(seen[:-1])
    reader = open_space(writer.name)
    for observation in seen[:2]:
        reader.recall(**workload.cue(observation))
    writer.observe(**seen[-1], id="said", text="The keys are here")
    reader.recall("keys")
    reader.where(workload.labels(seen[0])[0])
    reader.graph.get_edges_from(reader.episodes.list_recent(1)[0].id)
    writer.forget(note="said")
    writer.erase()

    sent = dict(statements)
    assert {getattr(queries, name) for name in HOT} | set(queries.ERASE_STEPS) <= sent.keys()
    assert {query: found for query in sent if (found := scans(session, query, sent[query]))} == {}


def test_a_scan_would_be_noticed(store, session):
    assert scans(session, "MATCH (n:Graphmem {label: $label}) RETURN n", {"label": "Mug"})
