"""Repairing facts after their entities are forgotten, merged or renamed."""

from collections.abc import Iterable

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, FactRecord
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import remove_node
from graphmem.semantic.facts.claims import mend_claims, move_claims
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.facts.validity import FactHistory, label_of


def remove_facts(draft: Draft, seqs: Iterable[int]) -> None:
    """The other facts then hold as if these had never been stated. Their entities stay."""
    if not (seqs := list(seqs)):
        return
    table = draft.view(TripleIndex)
    for seq in seqs:
        remove_node(draft, seq)
    pairs = {table.triples[seq][:2] for seq in seqs if seq in table.triples}
    FactHistory(draft).rebuild(seq for pair in pairs for seq in table.timeline(*pair))


def mend_facts(draft: Draft) -> None:
    """After nodes were deleted by hand: a fact goes with either of its entities, and histories close up."""
    facts = draft.view(TripleIndex).facts
    for fact in facts.values():
        if any(end != NOWHERE and draft.thing(end) is None for end in (fact.subject, fact.object)):
            remove_node(draft, fact.seq)
    FactHistory(draft).rebuild(facts)
    mend_claims(draft)


def move_facts(draft: Draft, keep: int, other: int) -> None:
    """Have the facts of one entity speak of another, once their edges do. Those that coincide join."""
    table, history = draft.view(TripleIndex), FactHistory(draft)
    pairs = set()
    for seq in sorted({*table.candidates((other, None, None)), *table.candidates((None, None, other))}):
        fact = draft.edit(history.fact(seq), draft.now)
        pairs.add(table.triples[seq][:2])
        fact.subject = keep if fact.subject == other else fact.subject
        fact.object = keep if fact.object == other else fact.object
        fact.label, fact.vector = label_of(draft, fact), None
        pairs.add((fact.subject, table.triples[seq][1]))
    history.rebuild(seq for pair in pairs for seq in table.timeline(*pair))
    move_claims(draft, keep, other)


def relabel_facts(draft: Draft) -> None:
    """A fact's sentence follows the first names of its entities, whoever changes them."""
    for thing in draft.relabelled():
        for role in (EdgeType.SUBJECT, EdgeType.OBJECT):
            for fact in draft.scan(draft.neighbours(thing.seq, role, incoming=True)):
                if isinstance(fact, FactRecord):
                    fact = draft.edit(fact, draft.now)
                    fact.label, fact.vector = label_of(draft, fact), None
