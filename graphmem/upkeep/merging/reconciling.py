"""Reconciling: brings the stored past into line with the tracker's revisions, or with a late run."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from graphmem.core.operation import Nothing
from graphmem.core.records import NOWHERE, UNSETTLED, Estimate, Revision, Step
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.spatial.revisions import ALL
from graphmem.upkeep.merging.regrouping import Regrouping
from graphmem.upkeep.merging.relocating import MAX_STEPS, mapped_steps
from graphmem.upkeep.merging.retelling import Told, fold, relink, retell, sightings_in
from graphmem.upkeep.rewriting.steps import rewrite


def reconcile(space: Space, request: Nothing) -> None:
    """Gives past sightings to the instances that the tracker has since found them to be of.

    After a late run all instances are worked out anew, unless the space is too large for that.
    """
    # A mere reader may have set this off, whose time zone must not become the space's.
    space.scope = replace(space.scope, timezone=None)
    with space.writing() as draft:
        if (extent := draft.header.counters.get(UNSETTLED)) is None:
            return
        history = history_of(draft)
        # What it writes then depends on the observations alone, and not on when it ran.
        draft.now = draft.header.clock or draft.now
        numbers = mapped_steps(history) if extent == ALL else []
        regroups = 0 < len(numbers) <= MAX_STEPS
        if not regroups:
            tracks = (
                history.entity(seq).steps
                for r in _revisions(draft)
                for seq in (r.source, r.target)
                if seq != NOWHERE
            )
            numbers = np.unique(np.concatenate([np.empty(0, np.int64), *tracks])).tolist()
        old = {step.number: step for step in history.steps(numbers)}
        new = {number: step.clone() for number, step in old.items()}
        revise(
            draft,
            old,
            new,
            {} if regroups else None,
            lambda: rewrite(draft, {n: s for n, s in new.items() if s != old[n]}),
        )


def revise(
    draft: Draft,
    old: dict[int, Step],
    new: dict[int, Step],
    believed: dict[int, list[float]] | None,
    commit: Callable[[], set[int]],
) -> int:
    """Applies the revisions to `new`, and regroups if `believed` is given. Returns how many instances merged.

    `commit` rewrites the steps of `new`, which may gain some, and returns the things that they held.
    """
    revisions = _revisions(draft)
    revised = {seq for revision in revisions for seq in (revision.source, revision.target)}
    if believed is None:
        told = sightings_in(new.values(), revised.__contains__)
    else:
        told = sightings_in(new.values(), lambda seq: seq in revised or draft.thing(seq).detected)
    successors = _hand_over(draft, revisions, told)
    kept = {each.seen.entity for each in told} - {NOWHERE}
    estimates: dict[int, tuple[Estimate | None, Estimate | None]] = {
        seq: (entity.estimate, entity.left) for seq in kept & revised if (entity := draft.thing(seq).clone())
    }
    if believed is not None:
        regrouping = Regrouping(draft, list(new.values()), told)
        regrouping.run(believed)
        successors = {seq: regrouping.successors.get(heir, heir) for seq, heir in successors.items()}
        successors |= regrouping.successors
        estimates |= regrouping.estimates
    retell(draft, told)
    relink(draft, old, new)
    touched = commit()
    for seq, (estimate, left) in estimates.items():
        if seq not in successors:
            entity = draft.edit(draft.thing(seq))
            entity.estimate, entity.left, entity.became = estimate, left, NOWHERE
    fold(draft, successors, (number for number, step in new.items() if step != old[number]), touched)
    _clear_marks(draft)
    return len(successors)


def _revisions(draft: Draft) -> list[Revision]:
    """Returns the tracker's waiting revisions, oldest first, without those of entities that are gone."""
    every = sorted(
        (r for stream in draft.index.streams.values() for r in stream.revisions), key=lambda r: r.number
    )
    return [r for r in every if draft.thing(r.source) and (r.target == NOWHERE or draft.thing(r.target))]


def _hand_over(draft: Draft, revisions: list[Revision], told: list[Told]) -> dict[int, int]:
    """Returns the instances that are left without a sighting, each with the one that it turned out to be."""
    held: dict[int, list[Told]] = {}
    for each in told:
        held.setdefault(each.was, []).append(each)
    for revision in revisions:
        taken, kept, has_begun = held.setdefault(revision.target, []), [], revision.is_whole
        for each in sorted(held.get(revision.source, ()), key=lambda each: each.order):
            is_within = revision.since <= each.step.time < revision.until
            # An absence before the first sighting of the period is from the spot before.
            has_begun |= is_within and each.seen.present and each.seen.position is not None
            if revision.is_whole or (is_within and has_begun and (each.seen.position or each.seen.mapped)):
                each.seen.entity = revision.target
                taken.append(each)
            else:
                kept.append(each)
        held[revision.source] = kept
    successors: dict[int, int] = {}
    for revision in reversed(revisions):
        if revision.is_whole:
            successors[revision.source] = successors.get(revision.target, revision.target)
    return successors


def _clear_marks(draft: Draft) -> None:
    draft.header.counters.pop(UNSETTLED, None)
    for stream in draft.index.streams.values():
        if stream.revisions:
            draft.edit_stream(stream.name).revisions = []
