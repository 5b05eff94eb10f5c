"""Retelling: gives past sightings to other instances, and makes the moves and events agree with that."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from graphmem.core.geometry import separation
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, Event, Location, NoteRecord, Seen, Step
from graphmem.engine.index.name_index import by_change
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import remove_node
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.episodes.graph_updates import (
    MAX_MOVE_EVENTS,
    MOVE,
    RETURN,
    STATE_CHANGE,
    VANISHING,
    change_event,
)
from graphmem.episodic.episodes.step_index import history_of
from graphmem.semantic.facts.repair import move_facts
from graphmem.upkeep.merging.entities import move_edges, take_names
from graphmem.upkeep.merging.places import drop_unused


@dataclass(eq=False)
class Told:
    """A sighting in a step that is being edited."""

    step: Step
    seen: Seen
    # The entity that it was stored under.
    was: int
    # Sightings with one number were followed as one object, so their marks of a move still hold.
    run: int

    @property
    def order(self) -> tuple[int, int]:
        return self.step.time, self.step.number


def sightings_in(steps: Iterable[Step], entities: Callable[[int], bool]) -> list[Told]:
    """Returns the steps' sightings of the chosen entities, in order of time."""
    found = (
        Told(step, seen, seen.entity, seen.entity)
        for step in steps
        if not step.stated
        for seen in step.sightings
    )
    return sorted((told for told in found if entities(told.was)), key=lambda told: told.order)


def retell(draft: Draft, told: list[Told]) -> None:
    """Edits the steps so that each sighting in `told` is of its new entity, or is gone if that is NOWHERE."""
    stories: dict[int, list[Told]] = defaultdict(list)
    for each in sorted(told, key=lambda each: (each.order, not each.seen.present)):
        stories[each.seen.entity].append(each)
    stories.pop(NOWHERE, None)
    affected, noticed = {each.was for each in told} | stories.keys(), defaultdict[int, list[int]](list)
    for seq, story in stories.items():
        _mark_moves(story, draft.settings.position_tolerance)
        _notice(draft, draft.thing(seq), [each for each in story if each.seen.entity == seq], noticed)
    for step in {each.step.number: each.step for each in told}.values():
        step.sightings = [seen for seen in step.sightings if seen.entity != NOWHERE]
        events = [seq for seq in step.noticed if draft.thing(seq).subject not in affected]
        events += noticed[step.number]
        if sorted(events) != sorted(step.noticed):
            step.noticed = events
    for each in told:
        if each.step.actor == each.was and each.seen.entity != NOWHERE:
            each.step.actor = each.seen.entity


def _mark_moves(story: list[Told], tolerance: float) -> None:
    """Marks a move where two runs meet in different spots, and drops absences outside their own run."""
    last: Told | None = None
    for each in story:
        seen = each.seen
        if last is not None and last.step is each.step:
            last.seen.count += seen.count * seen.present
            last.seen.until = max(last.seen.until, seen.until)
            last.seen.glimpses = last.seen.glimpses and last.seen.glimpses + (seen.glimpses or [])
            seen.entity = NOWHERE
        elif not seen.present:
            if seen.mapped and (last is None or last.run != each.run or seen.quiet):
                seen.entity = NOWHERE
            elif seen.mapped and last is not None:
                seen.place = last.seen.place
        elif seen.position is not None:
            earlier = last and last.seen.position
            if last is None or last.run != each.run:
                seen.moved = bool(earlier and separation(earlier, seen.anchor or seen.position) > tolerance)
            seen.quiet = bool(
                last and seen.mapped and not seen.moved and last.seen.place not in (NOWHERE, seen.place)
            )
            last = each
        elif last is None or last.seen.position is None:
            last = each


def _notice(draft: Draft, entity: Entity, story: list[Told], noticed: dict[int, list[int]]) -> None:
    """Adds, by step, the events that observing would have noticed."""
    place, present = NOWHERE, True
    for each in story:
        seen, changes = each.seen, list[tuple[str, str | int | None, str | int | None]]()
        for event in map(draft.thing, each.step.noticed):
            if (event.subject, event.event_type) == (each.was, STATE_CHANGE):
                changes.append((STATE_CHANGE, event.before, event.after))
        if seen.place != NOWHERE and (seen.present or seen.place == place):
            if seen.quiet or place == NOWHERE:
                pass
            elif place != seen.place:
                is_known = draft.lookup(by_change(entity.seq, MOVE, place, seen.place), Event)
                changes.append(
                    (MOVE, place if is_known or entity.move_events < MAX_MOVE_EVENTS else None, seen.place)
                )
            elif seen.present != present:
                changes.append((RETURN, None, place) if seen.present else (VANISHING, place, None))
            place, present = seen.place, seen.present
        noticed[each.step.number] += [
            change_event(draft, entity, *change, each.step.time).seq for change in changes
        ]


def relink(draft: Draft, old: dict[int, Step], new: dict[int, Step]) -> None:
    """Numbers the steps that have gained their first event, and adds the later ones that must make room."""
    history, gained = history_of(draft), defaultdict[int, list[int]](list)
    for number, step in new.items():
        if step.chain and not old[number].chain:
            gained[step.stream].append(number)
    table = history.table
    for number, inserted in gained.items():
        chained = table.has(pages.HAS_CHAIN) & ~table.has(pages.STATED) & (table[pages.STREAM] == number)
        earlier, later = np.split(steps := np.flatnonzero(chained), [steps.searchsorted(min(inserted))])
        for step in history.steps(n for n in later.tolist() if n not in new):
            old[step.number], new[step.number] = step, step.clone()
        link, shift = table[pages.LINK].item(earlier[-1]) if len(earlier) else 0, 0
        for step in (new[n] for n in sorted([*inserted, *later.tolist()])):
            is_inserted = not old[step.number].chain
            shift += is_inserted
            link = step.link = link + 1 if is_inserted else step.link + shift
        draft.edit_stream(draft.stream_name(number)).link += shift


def fold(draft: Draft, successors: Mapping[int, int], edited: Iterable[int], touched: set[int]) -> None:
    """After the rewrite: removes the instances that were others, whose names, notes and facts go to those.

    `edited` are the numbers of the steps that were retold, and `touched` the things that they held.
    """
    history = history_of(draft)
    for episode in draft.nodes(sorted(set(map(history.episode, edited)) - {NOWHERE})):
        _correct_missing(draft, episode, successors)
    for thing in draft.nodes(sorted(draft.index.things)) if successors else ():
        if isinstance(thing, Location) and not successors.keys().isdisjoint(thing.regulars):
            draft.edit(thing).regulars = _redirected(thing.regulars, successors)
        elif isinstance(thing, Entity) and thing.became in successors:
            draft.edit(thing).became = successors[thing.became]
        elif isinstance(thing, Event) and thing.subject in successors:
            remove_node(draft, thing.seq)
    for seq, successor in successors.items():
        other, keep = draft.thing(seq), draft.edit(draft.thing(successor))
        for node in draft.scan(draft.neighbours(seq, EdgeType.MENTIONS, incoming=True)):
            if isinstance(node, NoteRecord) and seq in node.about:
                draft.edit(node).about = _redirected(node.about, successors)
        move_edges(draft, seq, successor)
        draft.remove(seq)
        keep.former_ids += [other.entity_id, *other.former_ids]
        names = dict.fromkeys([*keep.other_categories, other.category or "", *other.other_categories])
        keep.other_categories = [name for name in names if name not in ("", keep.category)]
        take_names(draft, keep, other)
        move_facts(draft, successor, seq)
        draft.header.rewrites = draft.index.header.rewrites + 1
    drop_unused(draft, touched)


def _redirected(seqs: list[int], successors: Mapping[int, int]) -> list[int]:
    return list(dict.fromkeys(successors.get(seq, seq) for seq in seqs))


def _correct_missing(draft: Draft, episode: EpisodeRecord, successors: Mapping[int, int]) -> None:
    present = {seen.entity: seen.present for step in episode.steps for seen in step.sightings}
    missing = [seq for seq in episode.missing if seq not in successors and not present.get(seq)]
    missing = list(dict.fromkeys([*missing, *(seq for seq, there in present.items() if not there)]))
    if set(missing) != set(episode.missing):
        draft.edit(episode).missing = missing
