"""What forgetting, merging and renaming do to facts."""

from collections.abc import Iterable

from graphmem.facts.table import FactTable
from graphmem.facts.timelines import Timelines, label_of
from graphmem.model.records import Entity
from graphmem.space.draft import Draft
from graphmem.space.removal import remove_node


def remove_facts(draft: Draft, seqs: Iterable[int]) -> None:
    """The other facts then hold as if these had never been stated. Their entities stay."""
    if not (seqs := list(seqs)):
        return
    table = draft.view(FactTable)
    for seq in seqs:
        remove_node(draft, seq)
    pairs = {table.triples[seq][:2] for seq in seqs if seq in table.triples}
    Timelines(draft).rebuild(seq for pair in pairs for seq in table.timeline(*pair))


def move_facts(draft: Draft, keep: int, other: int) -> None:
    """Have the facts of one entity speak of another, once their edges do. Those that coincide join."""
    table, timelines = draft.view(FactTable), Timelines(draft)
    pairs = set()
    for seq in _about(table, other):
        fact = draft.edit(timelines.fact(seq), draft.now)
        pairs.add(table.triples[seq][:2])
        fact.subject = keep if fact.subject == other else fact.subject
        fact.object = keep if fact.object == other else fact.object
        fact.label, fact.vector = label_of(draft, fact), None
        pairs.add((fact.subject, table.triples[seq][1]))
    relabel_facts(draft, draft.thing(keep))
    timelines.rebuild(seq for pair in pairs for seq in table.timeline(*pair))


def relabel_facts(draft: Draft, entity: Entity) -> None:
    """Rewrite the sentences of its facts, if this draft has changed the entity's first name."""
    before = draft.index.things.get(entity.seq)
    if before is not None and before.label != entity.label:
        table = draft.view(FactTable)
        for seq in _about(table, entity.seq):
            fact = draft.edit(table.facts[seq], draft.now)
            fact.label, fact.vector = label_of(draft, fact), None


def _about(table: FactTable, entity: int) -> list[int]:
    return sorted({*table.candidates((entity, None, None)), *table.candidates((None, None, entity))})
