"""Reconciling: brings the stored past into line with the tracker's revisions, or with a late run."""

from collections.abc import Callable, Sequence

from graphmem.core.operation import Nothing
from graphmem.core.records import LATE_FRAMES, NOWHERE, REVISED, Estimate, Revision, Step
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.history_pages import POSITIONED
from graphmem.episodic.episodes.step_index import StepIndex, history_of
from graphmem.upkeep.merging.regrouping import Regrouping
from graphmem.upkeep.merging.relocating import MAX_STEPS, mapped_steps
from graphmem.upkeep.merging.retelling import Told, fold, relink, retell, sightings_in
from graphmem.upkeep.rewriting.steps import rewrite


def apply_revisions(space: Space, request: Nothing) -> None:
    """Gives past sightings to the instances that the tracker has since found them to be of."""
    with space.writing() as draft:
        earlier, numbers = _revised_steps(history_of(draft), _revisions(draft))
        _reconcile(draft, numbers, earlier, None)


def fit_in_late_frames(space: Space, request: Nothing) -> None:
    """Finds all instances anew, unless the space is too large for that."""
    with space.writing() as draft:
        numbers = mapped_steps(history_of(draft)) if draft.header.counters.pop(LATE_FRAMES, 0) else []
        if 0 < len(numbers) <= MAX_STEPS:
            _reconcile(draft, numbers, [], {})
            return
    apply_revisions(space, request)


def _reconcile(
    draft: Draft, numbers: list[int], earlier: list[int], believed: dict[int, list[float]] | None
) -> None:
    history = history_of(draft)
    # What it writes is dated by the observations, and not by when it ran.
    draft.now = max((r.until for r in _revisions(draft)), default=draft.header.clock or draft.now)
    old = {step.number: step for step in history.steps(numbers)}
    new = {number: step.clone() for number, step in old.items()}

    def commit() -> set[int]:
        return rewrite(draft, {number: step for number, step in new.items() if step != old[number]})

    revise(draft, old, new, believed, commit, [step.clone() for step in history.steps(earlier)])


def _revised_steps(history: StepIndex, revisions: list[Revision]) -> tuple[list[int], list[int]]:
    """The steps that say where the revised instances were before, and those that may change.

    So the work doesn't grow with an instance's older past.
    """
    seqs = {seq for revision in revisions for seq in (revision.source, revision.target)} - {NOWHERE}
    tracks = {seq: history.entity(seq) for seq in seqs}
    starts = (tracks[r.source].times[:1].tolist() if r.is_whole else [r.since] for r in revisions)
    since = min((time for times in starts for time in times), default=0)
    befores = (t.times[(t.times < since) & (t.details & POSITIONED > 0)][-1:] for t in tracks.values())
    before = min((time for times in befores for time in times.tolist()), default=since)
    earlier, later = set[int](), set[int]()
    for track in tracks.values():
        earlier.update(track.steps[(track.times >= before) & (track.times < since)].tolist())
        later.update(track.steps[track.times >= since].tolist())
    return sorted(earlier), sorted(later)


def revise(
    draft: Draft,
    old: dict[int, Step],
    new: dict[int, Step],
    believed: dict[int, list[float]] | None,
    commit: Callable[[], set[int]],
    earlier: Sequence[Step] = (),
) -> int:
    """Applies the revisions to `new`, and regroups if `believed` is given. Returns how many instances merged.

    `commit` rewrites the steps of `new`, which may gain some, and returns the things that they held.
    `earlier` are copies of steps that lead up to those, and that stay as they are stored.
    """
    revisions = _revisions(draft)
    revised = {seq for revision in revisions for seq in (revision.source, revision.target)}
    told = sightings_in(
        [*earlier, *new.values()],
        lambda seq: seq in revised or (believed is not None and draft.thing(seq).detected),
    )
    successors = _hand_over(draft, revisions, told)
    kept = {each.seen.entity for each in told} - {NOWHERE}
    estimates: dict[int, tuple[Estimate | None, Estimate | None]] = {
        seq: (entity.estimate, entity.left) for seq in kept & revised if (entity := draft.thing(seq).clone())
    }
    if believed is not None:
        draft.header.counters.pop(LATE_FRAMES, None)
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
    draft.header.counters.pop(REVISED, None)
    for stream in draft.index.streams.values():
        if stream.revisions:
            draft.edit_stream(stream.name).revisions = []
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
