"""Forgetting: remove the targets and what derives from them, and correct the graph."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from graphmem.core.kinds import LAST_THING_CODE, NODE_CODES, NODE_TYPES, EdgeType, NodeType
from graphmem.core.records import NOWHERE, Event, Location, Step
from graphmem.core.values import MAX_ITEMS
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import (
    derived_from,
    drop_edge_names,
    remove_node,
    remove_notes,
    remove_unused,
    unsaved,
)
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.recorded_causes import steps_caused_by
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.episodic.episodes.tracks import Track
from graphmem.semantic.facts.claims import follow_claims
from graphmem.semantic.facts.repair import remove_facts
from graphmem.upkeep.forgetting.companions import neighbouring_turns
from graphmem.upkeep.forgetting.given_names import disinherit, take_back_fields, uncategorise, unname
from graphmem.upkeep.forgetting.receipts import blank_receipts, purge_earlier, purge_removed
from graphmem.upkeep.forgetting.targets import Targets, targets_of
from graphmem.upkeep.rewriting.entity_state import sightings_after
from graphmem.upkeep.rewriting.remapping import remap
from graphmem.upkeep.rewriting.steps import edited, rewrite, things_in
from graphmem.upkeep.schema import Forget, Forgotten

# The most steps, and the most other memories, that one commit removes. Far below what overflows
# Neo4j's heap. Each commit leaves the graph whole, so an interrupted call can simply be repeated.
BATCH = 10_000


def forget(space: Space, request: Forget) -> Forgotten:
    whole = bool(request.note or request.episode)
    aim = partial(targets_of, request=request)
    return forget_targets(space, aim, dry_run=request.dry_run, purge=request.purge, in_batches=not whole)


def forget_targets(
    space: Space,
    aim: Callable[[Draft], Targets],
    *,
    dry_run: bool,
    purge: bool = False,
    in_batches: bool = True,
) -> Forgotten:
    """`aim` is asked anew before each commit."""
    if dry_run:
        with space.rehearsing() as draft:
            targets = aim(draft)
            gone = _forget(draft, targets, purge=False)
            return Forgotten(**gone, dry_run=True, **_listed(draft, targets))
    counts: Counter[str] = Counter()
    more, note_ids, nearby = True, list[str](), list[str]()
    while more:
        with space.writing() as draft:
            targets = aim(draft)
            more = in_batches and _take_batch(targets)
            counts.update(_forget(draft, targets, purge=purge))
            listed = _listed(draft, targets)
            note_ids += listed["note_ids"]
            nearby += listed["nearby_note_ids"]
    nearby = sorted(set(nearby).difference(note_ids), key=nearby.index)
    return Forgotten(**counts, note_ids=note_ids[:MAX_ITEMS], nearby_note_ids=nearby[:MAX_ITEMS])


def _listed(draft: Draft, targets: Targets) -> dict[str, Any]:
    """The ids of the first notes that go for their words or derive from those, and of their neighbours."""
    removed = sorted(draft.removed) if targets.by_words else []
    notes = [
        seq for seq in removed if seq < draft.index.size and draft.index.types[seq] == NODE_CODES["note"]
    ]
    before = draft.committed()
    found = {"note_ids": notes, "nearby_note_ids": neighbouring_turns(before, notes)}
    return {name: [note.id for note in before.nodes(seqs[:MAX_ITEMS])] for name, seqs in found.items()}


def _take_batch(targets: Targets) -> bool:
    """Narrows the targets to one batch, and says whether any are left for another."""
    if max(len(targets.steps), len(targets.memories)) <= BATCH:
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
    # The steps that went or changed, as they were.
    steps: list[Step] = field(default_factory=list)
    edits: dict[int, Step | None] = field(default_factory=dict)


def _forget(draft: Draft, targets: Targets, *, purge: bool) -> dict[str, int]:
    in_steps = targets.steps or targets.things or targets.remnants
    after = _forget_steps(draft, targets) if in_steps else _Aftermath()
    loose = after.loose | _forget_memories(draft, targets, after)
    follow_claims(draft)
    remove_unused(draft, loose)
    _tidy(draft, targets, loose, after.steps)
    blank_receipts(draft, after.edits, purge=purge)
    if purge:
        purge_earlier(draft) if targets.is_absent else purge_removed(draft)
    return _counts(draft) | {"observations": after.observations}


def _forget_steps(draft: Draft, targets: Targets) -> _Aftermath:
    """Adds to `targets.things` the changes that lose their evidence."""
    history = history_of(draft)
    named = np.array(sorted(targets.steps), np.int64)
    named = named[named < len(history.table[pages.FLAGS])]
    gone = list(history.steps(named[history.table.has(pages.EXISTS, named)]))
    edits: dict[int, Step | None] = {**dict.fromkeys(step.number for step in gone), **targets.remnants}
    strip(history, edits, {seq: history.track_of(draft.thing(seq)) for seq in targets.things})
    heirs = [] if targets.by_age else disinherit(history, gone, edits)
    unfounded = _unfounded_changes(draft, history, gone + heirs, edits)
    strip(history, edits, {seq: history.event(seq) for seq in unfounded})
    _drop_causes(draft, history, gone, edits)
    targets.things |= unfounded
    episodes = set(map(history.episode, edits)) - {NOWHERE}
    derived = derived_from(draft, [*episodes, *targets.things])
    loose = rewrite(draft, edits) | remap(draft, gone, edits)
    loose |= uncategorise(draft, gone, spare_sighted=targets.by_age)
    if not targets.by_age:
        unname(draft, gone)
        take_back_fields(draft, history, loose, edits)
    removed = np.array([number for number, step in edits.items() if step is None], np.int64)
    if (history.table.ends(removed) == draft.header.clock).any():
        # One observation with a mistyped year must not leave the space in the future.
        left = history.all.steps[~np.isin(history.all.steps, removed)]
        draft.header.clock = int(history.table.ends(left).max()) if len(left) else None
        if draft.header.recorded_until is not None:
            draft.header.recorded_until = draft.header.clock
    trimmed = sum(
        step.count - targets.remnants[step.number].count for step in history.steps(targets.remnants)
    )
    notes = {step.note for step in gone} - {NOWHERE}
    return _Aftermath(
        sum(step.count for step in gone) + trimmed, notes, derived, loose, list(history.steps(edits)), edits
    )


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


def strip(history: StepIndex, edits: dict[int, Step | None], things: Mapping[int, Track]) -> None:
    """Adds to `edits` what takes `things` out of every step of their tracks.

    A step that then says nothing goes.
    """
    numbers = sorted({number for track in things.values() for number in track.steps.tolist()})
    for step in [step.clone() for step in edited(history, numbers, edits)]:
        step.sightings = [seen for seen in step.sightings if seen.entity not in things]
        for seen in step.sightings:
            seen.place = NOWHERE if seen.place in things else seen.place
        step.events = [event for event in step.events if event not in things]
        step.noticed = [event for event in step.noticed if event not in things]
        step.place, step.actor = (NOWHERE if seq in things else seq for seq in (step.place, step.actor))
        says = step.sightings or step.chain or step.place != NOWHERE or step.note != NOWHERE or step.vector
        edits[step.number] = step if says or step.pose else None


def _drop_causes(draft: Draft, history: StepIndex, gone: list[Step], edits: dict[int, Step | None]) -> None:
    """Takes the cause from each step that named a forgotten observation by its id."""
    named = {(seq, step.time) for step in gone for seq in things_in(step)}
    for step in list(edited(history, steps_caused_by(draft, {seq for seq, _ in named}), edits)):
        if (step.cause, step.cause_time) in named:
            edits[step.number] = replace(step, cause=NOWHERE, cause_time=None)


def _unfounded_changes(
    draft: Draft, history: StepIndex, gone: list[Step], edits: dict[int, Step | None]
) -> set[int]:
    """Later changes that name a state or place in which no remaining step saw their subject."""
    unfounded = set()
    for entity in {seen.entity for step in gone for seen in step.sightings}:
        events = [draft.thing(seq) for seq in draft.neighbours(entity, EdgeType.INVOLVES, incoming=True)]
        changes = [event for event in events if isinstance(event, Event) and event.subject == entity]
        if not changes:
            continue
        track = sightings_after(history, entity, edits)
        places = np.unique(
            np.where(track.places < NOWHERE, pages.absent_from(0) - track.places, track.places)
        )
        known = {
            None,
            *places.tolist(),
            *map(history.state_name, np.unique(track.states[track.states >= 0]).tolist()),
        }
        unfounded |= {
            event.seq
            for event in changes
            if event.before not in known or (isinstance(event.after, int) and event.after not in known)
        }
    return unfounded


def _ends(draft: Draft, fact: int) -> Iterable[int]:
    return [*draft.neighbours(fact, EdgeType.SUBJECT), *draft.neighbours(fact, EdgeType.OBJECT)]


def _sources_first(draft: Draft, notes: list[int], targets: Targets) -> list[int]:
    """A lesson that falls within a wide target is rebuilt from its other evidence, if it has any."""
    doomed = set(notes)
    wide = not (targets.things or targets.by_words)
    return [
        n for n in notes if not (wide and doomed & draft.neighbours(n, EdgeType.DERIVED_FROM).keys() - {n})
    ]


def _tidy(draft: Draft, targets: Targets, loose: set[int], steps: list[Step]) -> None:
    for seq in loose:
        if isinstance(place := draft.thing(seq), Location) and not draft.removed.isdisjoint(place.regulars):
            draft.edit(place).regulars = [entity for entity in place.regulars if entity not in draft.removed]
    for known in draft.index.streams.values():
        # What a detector has only claimed so far may name what is forgotten.
        if known.claims and draft.removed:
            draft.edit_stream(known.name).claims = {}
        # Candidates belong to no step, and may be made of detections that go.
        if known.candidates and (targets.things or any(step.stream == known.number for step in steps)):
            draft.edit_stream(known.name).candidates = []
    if targets.stream is not None:
        draft.discard(targets.stream)
    _drop_empty_streams(draft, steps)
    drop_edge_names(draft)


def _drop_empty_streams(draft: Draft, steps: list[Step]) -> None:
    """A stream's name is the caller's text, and goes with the last thing that was in the stream."""
    index = draft.index
    removed = [seq for seq in draft.removed if seq < index.size]
    lost = {step.stream for step in steps} | set(index.stream_numbers[removed].tolist())
    if lost := lost - {NOWHERE}:
        left = index.types > 0
        left[removed] = False
        for number in sorted(lost):
            stream = (
                draft.stream(draft.stream_name(number)) if str(number) in index.records["stream"] else None
            )
            if stream and not stream.frame and not (left & (index.stream_numbers == number)).any():
                draft.discard(stream)


def _counts(draft: Draft) -> dict[str, int]:
    codes = Counter(draft.index.types[[seq for seq in draft.removed if seq < draft.index.size]].tolist())
    kinds = (NodeType.EPISODE, NodeType.NOTE, NodeType.FACT, NodeType.EXPERIENCE)
    return {f"{kind}s": codes[NODE_CODES[kind]] for kind in kinds} | {
        "nodes": sum(count for code, count in codes.items() if code <= LAST_THING_CODE),
        "edges": max(-draft.edge_growth(), 0),
    }
