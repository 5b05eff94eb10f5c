"""Writes the properties that Cypher sees of the steps, in the commit that changes them.

Only a store that has Cypher pays for it. A space that lacks them, as one of format 1 does or after an import
or a refresh, gets them a page of nodes at a time, and its header says how far that has come.
"""

from collections.abc import Iterator
from operator import itemgetter

from graphmem.core.edge_keys import node_of, unpack
from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.operation import Nothing
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, Latest, Location, Step
from graphmem.engine.store.protocol import Changeset, Involvement
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.step_index import history_of
from graphmem.upkeep.projection.last_sighting import Change, as_drafted, continued, from_history
from graphmem.upkeep.projection.open_frames import occurrences_in, show_frames

NODES_PER_COMMIT = 1_000


def show_the_rest(space: Space, request: Nothing) -> None:
    """Each commit stands alone, so whoever comes next goes on where a killed process stopped."""
    while (head := space.store.reader(space.scope.space).head()) and head.shown_below is not None:
        with space.writing() as draft:
            header = draft.header
            if header.shown_below is not None:
                # It saves the step index, if need be, before it is read.
                history_of(draft)
                beyond = header.shown_below + NODES_PER_COMMIT
                header.shown_below = beyond if beyond < header.next_seq else None


def show(draft: Draft, changes: Changeset) -> None:
    """Adds to a commit what Cypher is to see of it."""
    index, first, beyond = draft.index, draft.index.header.shown_below, draft.header.shown_below
    page = range(0) if first == beyond else range(first or 0, index.size if beyond is None else beyond)
    # The episodes whose edges are stored without what follows from their steps.
    again = {seq for seq in (*page, *draft.reindexed) if index.types[seq] == NODE_CODES["episode"]}
    again.update(
        source
        for edge in changes.new_edges
        if (source := node_of(edge.key)) < index.size
        and index.types[source] == NODE_CODES["episode"]
        and unpack(edge.key)[1] is EdgeType.INVOLVES
    )
    episodes = [node for node in changes.new_nodes if isinstance(node, EpisodeRecord)]
    episodes += draft.nodes(sorted(again))
    changes.involvements = {episode.seq: _involvements(draft, episode.steps) for episode in episodes}
    _show_entities(draft, changes, page)
    show_frames(draft, changes, everything=first == 0 != beyond)


def faults(snapshot: Snapshot) -> Iterator[str]:
    """Where what Cypher sees of an entity differs from what its sightings give."""

    def visible(latest: Latest | None) -> object:
        return latest and (latest.location, latest.seen, latest.state, latest.position)

    if snapshot.header.shown_below is None:
        for entity in snapshot.nodes(snapshot.index.of_type("entity").tolist()):
            if visible(entity.latest) != visible(from_history(snapshot, history_of(snapshot), entity)):
                yield f"{entity.id} shows Cypher another place, time or state than its sightings give"


def _show_entities(draft: Draft, changes: Changeset, page: range) -> None:
    index, size = draft.index, draft.index.size
    episodes = [
        n
        for seq, n in draft.written.items()
        if n.kind == "episode" and (seq >= size or seq in draft.reindexed)
    ]
    steps = {step.number: step for step in changes.records if isinstance(step, Step)}
    steps.update((step.number, step) for episode in episodes for step in episode.steps)
    unsure = {seq for seq in page if index.types[seq] == NODE_CODES["entity"]}
    if renamed := {thing.seq for thing in draft.relabelled() if isinstance(thing, Location)}:
        known = (thing for thing in index.things.values() if isinstance(thing, Entity) and thing.latest)
        unsure.update(entity.seq for entity in known if entity.latest and entity.latest.place in renamed)
    if draft.header.step_rewrites != index.header.step_rewrites:
        # A rewrite edits each entity that its steps sight.
        unsure.update(seq for seq, node in draft.written.items() if isinstance(node, Entity))
    else:
        is_whole = index.header.shown_below is None
        for seq, sightings in _sightings(draft, steps).items():
            latest = None
            if seq not in unsure and (is_whole or seq >= size):
                latest = continued(draft, draft.thing(seq).latest, sightings)
            if latest is None:
                unsure.add(seq)
            else:
                draft.edit(draft.thing(seq)).latest = latest
    if unsure := unsure - draft.removed:
        gone = [int(id_) for kind, id_ in changes.removed_records if kind == "step"]
        history = as_drafted(history_of(draft), steps, gone, [*draft.reindexed, *draft.removed])
        for entity in draft.nodes(sorted(unsure)):
            draft.edit(entity).latest = from_history(draft, history, draft.edit(entity))
    listed = {node.seq for node in changes.changed_nodes}
    changes.changed_nodes += [
        node
        for seq, node in draft.written.items()
        if seq < size and seq not in listed and (seq in unsure or node != index.things.get(seq))
    ]


def _sightings(draft: Draft, steps: dict[int, Step]) -> dict[int, list[Change]]:
    """By entity, those that are new or were repeated."""
    found: dict[int, list[Change]] = {}
    stored = draft.index.records["step"]
    for step in steps.values():
        if (old := stored.get(step.id)) is not step:
            before = {seen.entity: seen for seen in old.sightings} if old else {}
            for seen in step.sightings:
                if seen != (earlier := before.get(seen.entity)):
                    found.setdefault(seen.entity, []).append((step, seen, earlier))
    return found


def _involvements(draft: Draft, steps: list[Step]) -> dict[int, Involvement]:
    found: dict[int, Involvement] = {}
    for step in steps:
        for seen in step.sightings:
            if seen.present:
                micros = (step.end if step.timed else seen.until) - step.time
                if (known := found.get(seen.entity)) is None:
                    found[seen.entity] = Involvement(step.time, seen.until, seen.count, micros)
                else:
                    known.first, known.last = min(known.first, step.time), max(known.last, seen.until)
                    known.count += seen.count
                    known.micros += micros
    placed = ((seen.until, seen.entity, seen.place) for s in steps for seen in s.sightings if seen.present)
    for (entity, place), _ in sorted(
        {(e, p): until for until, e, p in sorted(placed)}.items(), key=itemgetter(1)
    ):
        if place != NOWHERE:
            found[entity].places = [*(found[entity].places or ()), draft.thing(place).id]
    occurrences: dict[int, list[tuple[int, int]]] = {}
    for step in steps:
        for event, start, micros in occurrences_in(step) if step.events or step.noticed else ():
            occurrences.setdefault(event, []).append((start, micros))
    for event, each in occurrences.items():
        each.sort()
        spent = sum(micros for _, micros in each)
        found[event] = Involvement(each[0][0], each[-1][0], len(each), spent, each if len(each) > 1 else None)
    return found
