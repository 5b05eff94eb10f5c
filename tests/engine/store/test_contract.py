"""What both engines must do alike."""

import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

import graphmem
from graphmem.core.edge_keys import Edge, edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.records import FORMAT, Header, Location, Receipt
from graphmem.core.times import MINUTE
from graphmem.engine.store import open_store
from graphmem.engine.store.protocol import LOG_LENGTH, Changeset

pytestmark = pytest.mark.parametrize("store", ["sqlite", "neo4j"], indirect=True)

ROAD = edge_key(0, EdgeType.LEADS_TO, 1)


@pytest.fixture
def engine(store):
    engine = open_store(store)
    yield engine
    engine.close()


@pytest.fixture
def space(engine):
    name = f"test-{uuid.uuid4().hex}"
    yield name
    engine.erase(name)


def place(seq, **fields):
    return Location(id=f"p{seq}", seq=seq, label=f"Place {seq}", created_at=-seq, updated_at=seq, **fields)


def commit(engine, space, next_seq=2, **changes):
    with engine.transaction(space, write=True) as transaction:
        head = transaction.head()
        header = Header(epoch="e", version=head.version + 1 if head else 1, next_seq=next_seq)
        transaction.commit(Changeset(header, b"%d" % header.version, **changes))


@pytest.fixture
def road(engine, space):
    edge = Edge(ROAD, 2, 5, 7, counted=True)
    commit(
        engine,
        space,
        new_nodes=[place(0), place(1)],
        new_edges=[edge],
        records=[Receipt(id="r/é", digest="d")],
    )
    return engine.reader(space)


def test_an_unused_space_is_empty(engine, space):
    reader = engine.reader(space)
    assert (reader.head(), reader.nodes([0]), reader.get(None, ["p0"]), reader.census()) == (None, [], [], [])
    assert reader.head_and_nodes([0]) == (None, [])
    assert space not in engine.spaces()


def test_what_is_committed_reads_back(engine, space, road):
    assert road.head().version == 1
    assert road.nodes([1, 9]) == road.get(None, ["p1", "none"]) == [place(1)]
    assert road.head_and_nodes([1, 9]) == (road.head(), [place(1)])
    assert road.head_and_nodes([9]) == (road.head(), [])
    assert road.get("receipt", ["r/é"]) == list(road.scan("receipt")) == [Receipt(id="r/é", digest="d")]
    assert road.edges([ROAD, ROAD + 1]) == [Edge(ROAD, 2, 5, 7)]
    assert space in engine.spaces()


def test_the_outline_and_census_describe_the_graph(road):
    outline = road.outline()
    assert sorted(outline.nodes.tolist()) == [[0, 1, 0, 0, -1], [1, 1, -1, -1, -1]]
    assert (outline.keys.tolist(), outline.weights.tolist()) == ([ROAD], [2])
    part = road.outline([1], sources=[0])
    assert (part.nodes.tolist(), part.keys.tolist()) == ([[1, 1, -1, -1, -1]], [ROAD])
    assert road.outline([1]).keys.tolist() == []
    assert sorted(road.census()) == [("leads_to", 0, 1), ("location", -15 * MINUTE, 1), ("location", 0, 1)]


def test_changes_replace_what_was_there(engine, space, road):
    commit(engine, space, changed_nodes=[place(0, visit_count=3)], changed_edges=[Edge(ROAD, 3, 0, 9)])
    assert road.nodes([0]) == [place(0, visit_count=3)]
    assert road.edges([ROAD]) == [Edge(ROAD, 3, 5, 9)]


def test_removals_apply_before_additions(engine, space, road):
    stated = Edge(ROAD, 0.25, 1, 1, stated=True, id="mine", properties={"a": {"b": [1, None]}, "weight": 9})
    commit(engine, space, removed_edges=[ROAD], new_edges=[stated], removed_records=[("receipt", "r/é")])
    assert (road.edges([ROAD]), list(road.scan("receipt"))) == ([stated], [])
    commit(engine, space, removed_edges=[ROAD], removed_nodes=[1])
    assert (road.edges([ROAD]), road.nodes([0, 1])) == ([], [place(0)])


def test_a_transaction_without_a_commit_leaves_nothing(engine, space):
    with pytest.raises(ZeroDivisionError), engine.transaction(space, write=True):
        raise ZeroDivisionError
    assert engine.reader(space).head() is None


def test_the_log_is_bounded(engine, space):
    for _ in range(LOG_LENGTH + 3):
        commit(engine, space)
    reader = engine.reader(space)
    assert reader.log(LOG_LENGTH + 1) == {v: b"%d" % v for v in (LOG_LENGTH + 2, LOG_LENGTH + 3)}
    assert min(reader.log(0)) == 4


def test_a_scan_crosses_its_pages(engine, space):
    receipts = [Receipt(id=str(n), digest="d") for n in range(4_000)]
    commit(engine, space, records=receipts)
    assert sorted(engine.reader(space).scan("receipt"), key=lambda r: int(r.id)) == receipts


def test_writers_exclude_each_other(store, engine, space):
    engines = [open_store(store) for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: commit(engines[n % 4], space), range(80)))
    for other in engines:
        other.close()
    assert engine.reader(space).head().version == 80


def test_erasing_takes_everything_even_a_hub(engine, space, road):
    spokes = range(2, 4_500)
    edges = [Edge(edge_key(0, EdgeType.RELATED_TO, seq), 1, 0, 0) for seq in spokes]
    commit(engine, space, spokes.stop, new_nodes=[place(seq) for seq in spokes], new_edges=edges)
    engine.erase(space)
    assert (road.head(), road.nodes([0, 4_499]), list(road.scan("receipt")), road.log(0)) == (
        None,
        [],
        [],
        {},
    )
    commit(engine, space, new_nodes=[place(0)])
    assert road.outline().keys.tolist() == []


def test_a_newer_format_is_refused_untouched(store, engine, request, tmp_path, monkeypatch):
    if "://" in store:
        # The server is shared, so this release pretends to be an older one.
        monkeypatch.setattr("graphmem.core.records.FORMAT", FORMAT - 1)
        with pytest.raises(graphmem.Conflict, match="upgrade graphmem"):
            graphmem.open(store)
        assert request.getfixturevalue("cypher")("MATCH (s:GraphmemSchema) RETURN s.format") == [(FORMAT,)]
        return
    engine.close()
    db = sqlite3.connect(store)
    db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    db.close()
    before = (tmp_path / "test.db").read_bytes()
    with pytest.raises(graphmem.Conflict, match="upgrade graphmem"):
        graphmem.open(store)
    assert (tmp_path / "test.db").read_bytes() == before
