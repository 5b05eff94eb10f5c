"""`GraphmemStore` beside LangGraph's own `InMemoryStore`."""

import asyncio
import random
from datetime import datetime

import pytest
from langgraph.store.base import GetOp, Item, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

import graphmem
from graphmem.integrations.langgraph import GraphmemStore

LABELS = ["a", "A", "ab", "a/b", "#", "é 鍵", " ", "x" * 41, "x" * 2_000]
KEYS = ["k", "K", "", " k", "a/b", "#", "\0", "k\n", "🔑", "y" * 5_000, "y" * 5_001]
WORDS = ["tea", "jam", "oak", ""]
FILTERS = [
    None,
    None,
    {"n": 2},
    {"n": 1.0, "word": "tea"},
    {"n": {"$gt": 1}},
    {"n": {"$gte": "1", "$lt": 3}},
    {"n": {"$lte": 1}, "word": {"$ne": "jam"}},
    {"inner": {"flag": True}},
    {"inner": {"$eq": {"flag": False, "list": []}}},
    {"inner": {"list": [{"$gt": 0}, "oak"]}},
    {"missing": None},
]


class Reference(InMemoryStore):
    """Without the empty namespaces that looking into one, or emptying it, leaves behind."""

    def batch(self, ops):
        reads = [op for op in ops if not isinstance(op, PutOp)]
        results = iter([self._tidily([op])[0] for op in reads])
        self._tidily([op for op in ops if isinstance(op, PutOp)])
        return [None if isinstance(op, PutOp) else next(results) for op in ops]

    def _tidily(self, ops):
        results = super().batch(ops)
        for namespace in [namespace for namespace, items in self._data.items() if not items]:
            del self._data[namespace]
        return results


def random_op(rng, namespaces, deletes):
    namespace, key, draw = rng.choice(namespaces), rng.choice(KEYS), rng.random()
    page = {"limit": rng.choice([0, 1, 3, 100]), "offset": rng.choice([0, 0, 1, 4])}
    if draw < 0.4:
        n, word = rng.randrange(4), rng.choice(WORDS)
        value = {"n": n, "word": word, "inner": {"flag": n % 2 == 0, "list": [n, word] * (n % 2)}}
        return PutOp(namespace, key, value, index=rng.choice([None, None, False, ["word"]]))
    if draw < 0.55:
        return PutOp(namespace, key, None) if deletes else GetOp(namespace, key)
    if draw < 0.65:
        return GetOp(namespace, key)
    if draw < 0.88:
        prefix, query = namespace[: rng.randrange(3)], rng.choice([None, rng.choice(WORDS)])
        # A query changes the order, and so does deleting the oldest item of a namespace.
        is_ordered = not query and not (
            deletes and len({n for n in namespaces if n[: len(prefix)] == prefix}) > 1
        )
        return SearchOp(prefix, rng.choice(FILTERS), query=query, **(page if is_ordered else {"limit": 999}))
    paths = {"prefix": namespace[: rng.randrange(3)], "suffix": namespace[-rng.randrange(1, 3) :]}
    conditions = [
        MatchCondition(kind, tuple(rng.choice([label, label, "*"]) for label in path))
        for kind, path in paths.items()
        if rng.random() < 0.5
    ]
    return ListNamespacesOp(tuple(conditions), rng.choice([None, 1, 2]), **page)


def comparable(op, result):
    if isinstance(result, Item):
        return result.namespace, result.key, result.value
    if isinstance(op, SearchOp):
        items = [comparable(None, item) for item in result]
        return sorted(items, key=lambda item: item[:2]) if op.limit == 999 else items
    return result


@pytest.mark.parametrize("deletes", [False, True])
@pytest.mark.usefixtures("small_segments")
def test_it_agrees_with_the_in_memory_store_on_random_operations(open_space, store, deletes):
    rng, mem, reference = random.Random(deletes), open_space(), Reference()
    namespaces = [("a",), ("a", "b"), *(tuple(rng.choices(LABELS, k=rng.randint(1, 3))) for _ in range(7))]
    ours, found = GraphmemStore(mem), 0
    for round_ in range(50 if "://" in store else 300):
        if round_ == 30:
            ours = GraphmemStore(open_space(mem.name))
        ops = [random_op(rng, namespaces, deletes) for _ in range(rng.choice([1, 1, 5]))]
        got = asyncio.run(ours.abatch(iter(ops))) if round_ % 5 == 0 else ours.batch(iter(ops))
        assert list(map(comparable, ops, got)) == list(map(comparable, ops, reference.batch(ops))), ops
        found += sum(map(bool, got))
    assert found > 10
    assert mem.check().problems == []


def test_a_batchs_reads_see_none_of_its_writes_and_its_last_write_counts(local):
    ops = [
        PutOp(("a",), "k", {"n": 1}),
        GetOp(("a",), "k"),
        PutOp(("a",), "k", None),
        PutOp(("a",), "k", {"n": 2}),
        SearchOp(("a",)),
    ]
    for each in (InMemoryStore(), GraphmemStore(local)):
        assert each.batch(ops) == [None, None, None, None, []]
        assert each.get(("a",), "k").value == {"n": 2}


def test_a_query_ranks_by_recall_and_never_by_what_is_overwritten_or_not_indexed(mem):
    ours, ana = GraphmemStore(mem), ("users", "ana")
    ours.put(ana, "drink", {"text": "likes coffee"})
    ours.put(ana, "hidden", {"text": "coffee beans"}, index=False)
    ours.put(ana, "titled", {"title": "Bread", "body": "coffee"}, index=["title"])
    ours.put(ana, "pet", {"favourite_animals": [{"kind": "cats"}]})
    ours.put(("users", "anabel"), "drink", {"text": "coffee with cats"})

    def scored(query, prefix=ana, **options):
        return [item.key for item in ours.search(prefix, query=query, **options) if item.score is not None]

    assert (scored("coffee"), scored("bread"), scored("a cat")) == (["drink"], ["titled"], ["pet"])
    assert [item.key for item in ours.search(ana, query="cat")] == ["pet", "drink", "hidden", "titled"]
    assert [item.key for item in ours.search(ana, query="cat", limit=2, offset=1)] == ["drink", "hidden"]
    ours.put(ana, "drink", {"text": "likes tea"})
    assert (scored("coffee"), scored("tea"), scored("coffee", ("users",))) == ([], ["drink"], ["drink"])
    assert mem.recall("tea").notes[0].properties["value"] == {"text": "likes tea"}


def test_a_filter_finds_a_match_that_better_ones_hide(local):
    ours = GraphmemStore(local)
    ours.put(("a",), "other", {"text": "jam", "kept": True})
    ours.batch(PutOp(("a",), str(n), {"text": "tea"}) for n in range(30))
    ours.put(("a",), "wanted", {"text": "some words, and at last tea", "kept": True})
    assert [item.key for item in ours.search(("a",), query="tea", filter={"kept": True}, limit=1)] == [
        "wanted"
    ]


def test_an_overwrite_keeps_the_time_of_creation_and_a_deletion_leaves_nothing(mem, exported):
    ours = GraphmemStore(graphmem.AsyncMemory(mem))
    items = []
    for value in ({"code": "zebra1"}, {"code": "zebra2"}, {}):
        ours.put(("a",), "k", value)
        items.append(ours.get(("a",), "k"))
        assert items[-1].value == value
    assert {item.created_at for item in items} == {items[0].updated_at}
    assert items[0].updated_at < items[1].updated_at < items[2].updated_at
    ours.delete(("a",), "k")
    assert (ours.get(("a",), "k"), ours.list_namespaces()) == (None, [])
    assert not any(b"zebra" in content for content in exported(mem).values())
    ours.put(("a",), "k", {"code": "zebra1"})
    assert ours.get(("a",), "k").created_at > items[2].updated_at


def test_items_follow_forget_and_export(local, tmp_path):
    ours, large = GraphmemStore(local), {"text": "." * 1_100_000, "big": 2**70, "x": 0.1}
    ours.put(("a",), "secret", {"text": "the code is 4711"})
    ours.put(("a",), "large", large)
    local.forget(text="4711")
    local.export(tmp_path)
    local.space("copy").import_(tmp_path)
    for each in (ours, GraphmemStore(local.space("copy"))):
        assert [(item.key, item.value) for item in each.search(())] == [("large", large)]


def test_bad_input_is_refused_before_anything_is_written(local):
    ours, good = GraphmemStore(local), PutOp(("a",), "good", {"n": 1})
    for op, cause in [
        (PutOp(("a",), "k", {"at": datetime.now()}), "'k' holds a datetime"),
        (PutOp(("a",), "k", {1: 2}), "not a string"),
        (PutOp(("a",), "k", "text"), "is a dict"),
        (PutOp(("x" * 40,) * 30, "k", {}), "too deep"),
        (SearchOp(("a",), limit=-1), "negative"),
        ("get", "no operation"),
    ]:
        with pytest.raises(graphmem.InvalidInput, match=cause):
            ours.batch([good, op])
    assert ours.search(()) == []
    ours.batch([good, PutOp(("a",), "dated", {"day": "2026-02-01"})])
    assert [item.key for item in ours.search((), filter={"day": {"$gt": "2026-01-31"}})] == ["dated"]
    with pytest.raises(graphmem.InvalidInput, match=r"no operator '\$in'"):
        ours.search((), filter={"n": {"$in": [1]}})


def test_the_example_recalls_in_a_second_session_what_the_first_was_told(last_answers):
    assert last_answers("langgraph_agent.py")[1::2] == [
        "You told me: My cat is called Miso.",
        "I don't know.",
    ]
