"""Forgetting: remove the targets and what derives from them, and correct the graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from graphmem.core.kinds import LAST_THING_CODE, NODE_CODES, NODE_TYPES, EdgeType, NodeType
from graphmem.core.records import NOWHERE, Event, Location, Step
from graphmem.episodes.step_index import StepIndex
from graphmem.facts.repair import remove_facts
from graphmem.space.access import Space
from graphmem.space.draft import Draft
from graphmem.space.removal import (
    derived_from,
    drop_edge_names,
    remove_node,
    remove_notes,
    remove_unused,
    unsaved,
)
from graphmem.upkeep.aliases import uncategorise, unname
from graphmem.upkeep.rewriting import edited, rewrite, steps_with
from graphmem.upkeep.schema import Forget, Forgotten
from graphmem.upkeep.targets import Targets, targets_of

# The most steps, and the most other memories, that one commit removes. Far below what overflows
# Neo4j's heap. Each commit leaves the graph whole, so an interrupted call can simply be repeated.
BATCH = 10_000


class _DryRun(Exception):
    """Leaves a draft uncommitted."""


def forget(space: Space, request: Forget) -> Forgotten:
    counts: Counter[str] = Counter()
    more = True
    with suppress(_DryRun):
        while more:
            with space.writing() as draft:
                targets = targets_of(draft, request)
                more = not request.dry_run and _take_batch(targets, request)
                counts.update(_forget(draft, targets))
                if request.dry_run:
                    raise _DryRun
    return Forgotten(**counts, dry_run=request.dry_run)


def _take_batch(targets: Targets, request: Forget) -> bool:
    """Narrows the targets to one batch, and says whether any are left for another."""
    if request.note or request.episode or max(len(targets.steps), len(targets.memories)) <= BATCH:
        return False
    targets.things, targets.stream, targets.remnants = set(), None, {}
    if targets.steps:
        # Their notes go with them. The other memories wait, so that no step outlives its note.
        targets.steps, targets.memories = set(sorted(targets.steps)[:BATCH]), set()
    else:
        targets.memories = set(sorted(targets.memories)[:BATCH])
    return True


@dataclass
class _Aftermath:
    """What forgetting steps leaves for the other memories."""

    observations: int = 0
    notes: set[int] = field(default_factory=set)
    # What derives from the episodes that changed.
    derived: set[int] = field(default_factory=set)
    # Things that may now be unused.
    loose: set[int] = field(default_factory=set)


def _forget(draft: Draft, targets: Targets) -> dict[str, int]:
    in_steps = targets.steps or targets.things or targets.remnants
    after = _forget_steps(draft, targets) if in_steps else _Aftermath()
    loose = after.loose | _forget_memories(draft, targets, after)
    remove_unused(draft, loose)
    _tidy(draft, targets, loose)
    return _counts(draft) | {"observations": after.observations}


def _forget_steps(draft: Draft, targets: Targets) -> _Aftermath:
    """Adds to `targets.things` the changes that lose their evidence."""
    step_index = draft.view(StepIndex)
    gone = [step_index.step(number) for number in sorted(targets.steps & set(step_index.all.steps))]
    edits: dict[int, Step | None] = {**dict.fromkeys(step.number for step in gone), **targets.remnants}
    strip(step_index, edits, targets.things)
    targets.things |= _unfounded_changes(draft, step_index, gone, edits)
    strip(step_index, edits, targets.things)
    episodes = set(map(step_index.episode, edits)) - {NOWHERE}
    derived = derived_from(draft, [*episodes, *targets.things])
    loose = rewrite(draft, edits)
    loose |= uncategorise(draft, gone, spare_sighted=targets.by_age)
    if not targets.by_age:
        unname(draft, gone)
    if any(step.end == draft.header.clock for step in gone):
        # One observation with a mistyped year must not leave the space in the future.
        left = edited(step_index, list(step_index.all.steps), edits)
        draft.header.clock = max((step.end for step in left), default=None)
    trimmed = sum(step_index.step(number).count - rest.count for number, rest in targets.remnants.items())
    notes = {step.note for step in gone} - {NOWHERE}
    return _Aftermath(sum(step.count for step in gone) + trimmed, notes, derived, loose)


def _forget_memories(draft: Draft, targets: Targets, after: _Aftermath) -> set[int]:
    """Removes facts, experiences, things and notes. Returns the things that may now be unused."""
    by_type: defaultdict[NodeType, list[int]] = defaultdict(list)
    for seq in sorted(targets.memories | after.notes):
        if code := draft.index.types.item(seq):
            by_type[NODE_TYPES[code]].append(seq)
    loose = {thing for seq in by_type[NodeType.FACT] for thing in _ends(draft, seq)}
    remove_facts(draft, by_type[NodeType.FACT])
    for seq in [*by_type[NodeType.EXPERIENCE], *sorted(targets.things)]:
        loose |= remove_node(draft, seq)
    remove_notes(draft, _sources_first(draft, by_type[NodeType.NOTE], targets))
    remove_notes(draft, [note.seq for note in unsaved(draft, after.derived)])
    return loose


def strip(step_index: StepIndex, edits: dict[int, Step | None], things: set[int]) -> None:
    """Adds to `edits` what takes `things` out of every step. A step that then says nothing goes."""
    numbers = sorted({number for seq in things for number in steps_with(step_index, seq)})
    for step in list(edited(step_index, numbers, edits)):
        step.sightings = [seen for seen in step.sightings if seen.entity not in things]
        for seen in step.sightings:
            seen.place = NOWHERE if seen.place in things else seen.place
        step.events = [event for event in step.events if event not in things]
        step.noticed = [event for event in step.noticed if event not in things]
        step.place, step.actor = (NOWHERE if seq in things else seq for seq in (step.place, step.actor))
        says = step.sightings or step.chain or step.place != NOWHERE or step.note != NOWHERE or step.vector
        edits[step.number] = step if says else None


def _unfounded_changes(
    draft: Draft, step_index: StepIndex, gone: list[Step], edits: dict[int, Step | None]
) -> set[int]:
    """Later changes that name a state or place in which no remaining step saw their subject."""
    unfounded = set()
    for entity in {seen.entity for step in gone for seen in step.sightings}:
        events = [draft.thing(seq) for seq in draft.neighbours(entity, EdgeType.INVOLVES, incoming=True)]
        changes = [event for event in events if isinstance(event, Event) and event.subject == entity]
        steps = edited(step_index, steps_with(step_index, entity), edits) if changes else ()
        sightings = [seen for step in steps for seen in step.sightings if seen.entity == entity]
        known = {
            None,
            *(s.place for s in sightings),
            *(s.state for s in sightings if isinstance(s.state, str)),
        }
        unfounded |= {event.seq for event in changes if event.before not in known}
    return unfounded


def _ends(draft: Draft, fact: int) -> Iterable[int]:
    return [*draft.neighbours(fact, EdgeType.SUBJECT), *draft.neighbours(fact, EdgeType.OBJECT)]


def _sources_first(draft: Draft, notes: list[int], targets: Targets) -> list[int]:
    """A lesson that falls within a wide target is rebuilt from its other evidence, if it has any."""
    doomed = set(notes)
    wide = not targets.things
    return [
        n for n in notes if not (wide and doomed & draft.neighbours(n, EdgeType.DERIVED_FROM).keys() - {n})
    ]


def _tidy(draft: Draft, targets: Targets, loose: set[int]) -> None:
    for seq in loose:
        if isinstance(place := draft.thing(seq), Location) and not draft.removed.isdisjoint(place.regulars):
            draft.edit(place).regulars = [entity for entity in place.regulars if entity not in draft.removed]
    for known in draft.index.streams.values():
        # What a detector has only claimed so far may name what is forgotten.
        if known.claims and draft.removed:
            draft.edit_stream(known.name).claims = {}
    if targets.stream is not None:
        draft.discard(targets.stream)
    drop_edge_names(draft)


def _counts(draft: Draft) -> dict[str, int]:
    codes = Counter(draft.index.types[[seq for seq in draft.removed if seq < draft.index.size]].tolist())
    kinds = (NodeType.EPISODE, NodeType.NOTE, NodeType.FACT, NodeType.EXPERIENCE)
    return {f"{kind}s": codes[NODE_CODES[kind]] for kind in kinds} | {
        "nodes": sum(count for code, count in codes.items() if code <= LAST_THING_CODE),
        "edges": max(-draft.edge_growth(), 0),
    }
