"""Maintenance: the periodic jobs that freeze, expire, summarise, dream, decay and prune.

Each decides from what it finds under the space's lock, and none makes work for a job that runs before it.
So a second run, or one in another worker, finds nothing left to do. Commits are small, to let writers in.
"""

from itertools import islice

import numpy as np

from graphmem.core.memory_types import Layer, MemoryType, expired_until
from graphmem.core.records import NoteRecord
from graphmem.core.times import DAY, SECOND
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.removal import remove_notes
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.observe import end_frame
from graphmem.procedural.lessons.note_index import NoteIndex
from graphmem.procedural.lessons.strategies import new_strategies, write_strategy
from graphmem.semantic.notes.access_counts import store_access_counts, with_access_counts
from graphmem.semantic.notes.scoring import last_used, present, score_of
from graphmem.upkeep.forgetting.companions import bound_items
from graphmem.upkeep.maintenance import dreaming, summaries
from graphmem.upkeep.maintenance.decay import decay, decayed
from graphmem.upkeep.maintenance.schema import AtTime, DueSummary, Maintain, Maintained

NOTES_PER_COMMIT = 500
SUMMARIES_PER_COMMIT = 20
FRAMES_PER_COMMIT = 100


def maintain(space: Space, request: Maintain) -> Maintained:
    report = Maintained(space=space.scope.space, dry_run=request.dry_run)
    with space.reading() as snapshot:
        if not snapshot.index.size:
            return report
        now = present(snapshot, request.now)
    if not request.dry_run:
        with space.writing() as draft:
            store_access_counts(draft, everything=True)
    report.frozen = _freeze(space, request, now)
    report.expired = _expire(space, request, now)
    report.summaries = _summarise(space, request, now)
    if request.cycle == "daily":
        report.decayed = _decay(space, request, now)
    if request.max_age_days is not None or request.max_notes is not None:
        report.pruned = _prune(space, request, now)
    if request.cycle == "daily" and space.scope.settings.lessons.parts.dreaming:
        report.strategies, report.concepts = _dream(space, request, now)
    return report


def due_summaries(space: Space, request: AtTime) -> list[DueSummary]:
    with space.reading() as snapshot:
        stretches = summaries.due(snapshot, present(snapshot, request.now))
        return [DueSummary(id=stretch.id, text=stretch.transcript(snapshot)) for stretch in stretches]


def _freeze(space: Space, request: Maintain, now: int) -> int:
    """Ends the frames that the next observation would end by its silence, since that may never come."""
    with space.reading() as snapshot:
        waiting = len(_silent_streams(snapshot, now))
    if request.dry_run:
        return waiting
    count = 0
    for _ in range(0, waiting, FRAMES_PER_COMMIT):
        with space.writing() as draft:
            for name in _silent_streams(draft, now)[:FRAMES_PER_COMMIT]:
                end_frame(draft, name, "silence")
                count += 1
    return count


def _silent_streams(snapshot: Snapshot, now: int) -> list[str]:
    latest = now - snapshot.settings.silence_seconds * SECOND
    ends = [(each.frame.end, name) for name, each in snapshot.index.streams.items() if each.frame]
    return [name for end, name in sorted(ends) if end < latest]


def _expire(space: Space, request: Maintain, now: int) -> int:
    with space.reading() as snapshot:
        seqs = _expired(snapshot, now)
    return len(seqs if request.dry_run else _remove(space, seqs, snapshot.header.epoch))


def _expired(snapshot: Snapshot, now: int) -> list[int]:
    cutoff = expired_until(now, snapshot.settings.lessons)
    return [
        seq
        for seq in snapshot.view(NoteIndex).seqs(MemoryType.SENSORY)
        if snapshot.index.starts[seq] <= cutoff
    ]


def _summarise(space: Space, request: Maintain, now: int) -> list[str]:
    with space.reading() as snapshot:
        stretches = summaries.due(snapshot, now)
        waiting = [stretch.id for stretch in (stretches if request.dry_run else islice(stretches, 1))]
    if request.dry_run:
        return waiting
    done: list[str] = []
    while waiting:
        with space.writing() as draft:
            batch = list(islice(summaries.due(draft, now), SUMMARIES_PER_COMMIT))
            for stretch in batch:
                summaries.summarise(draft, stretch, request.summaries.get(stretch.id))
        waiting = [stretch.id for stretch in batch]
        done += waiting
    return done


def _decay(space: Space, request: Maintain, now: int) -> int:
    with space.reading() as snapshot:
        seqs = snapshot.index.of_type("note")
        old = seqs[snapshot.index.starts[seqs] <= now - DAY].tolist()
    count = 0
    for page in _pages(old):
        with space.writing() as draft:
            notes = draft.nodes(page if draft.header.epoch == snapshot.header.epoch else [])
            stale = [n for n in notes if decayed(n, now, draft.settings.lessons) != n.importance]
            count += len(stale)
            for note in [] if request.dry_run else stale:
                decay(draft, note, now)
    return count


def _prune(space: Space, request: Maintain, now: int) -> list[str]:
    with space.reading() as snapshot:
        lasting = snapshot.view(NoteIndex).seqs(Layer.RM, MemoryType.PROFILE, MemoryType.SUMMARY)
        seqs = np.setdiff1d(snapshot.index.of_type("note"), [*lasting, *_expired(snapshot, now)])
        notes = (with_access_counts(snapshot, note) for note in snapshot.scan(seqs))
        ranked = sorted((_keeping(snapshot, note, now), note.seq, note.id, last_used(note)) for note in notes)
        oldest = None if request.max_age_days is None else now - request.max_age_days * DAY
        kept = [seq for _, seq, _, used in reversed(ranked) if oldest is None or used >= oldest]
        spared = set(kept[: request.max_notes])
        spared -= bound_items(snapshot, snapshot.scan(sorted(set(seqs.tolist()) - spared)))
    doomed = {seq: id_ for _, seq, id_, _ in ranked if seq not in spared}
    return [
        doomed[seq]
        for seq in (doomed if request.dry_run else _remove(space, list(doomed), snapshot.header.epoch))
    ]


def _keeping(snapshot: Snapshot, note: NoteRecord, now: int) -> float:
    """Scores a note for pruning, with decay applied even if unwritten, so that a dry run is exact."""
    return score_of(snapshot, note, 0.0, now, importance=decayed(note, now, snapshot.settings.lessons))


def _dream(space: Space, request: Maintain, now: int) -> tuple[list[str], list[str]]:
    with space.writing() as draft:
        memories = dreaming.remarkable(draft, now)
        strategies, themes = new_strategies(draft, memories), dreaming.new_themes(draft, memories)
        if not request.dry_run:
            for id_, failures in strategies.items():
                decay(draft, write_strategy(draft, id_, failures), now)
            for theme in themes:
                dreaming.write_theme(draft, theme)
    return list(strategies), [theme.id for theme in themes]


def _remove(space: Space, seqs: list[int], epoch: str) -> list[int]:
    """Removes the notes that are still there, but not what was derived from them, and returns their seqs."""
    removed = []
    for page in _pages(seqs):
        with space.writing() as draft:
            there = [seq for seq in page if draft.header.epoch == epoch and draft.index.types[seq]]
            if there:
                remove_notes(draft, there, cascade=False)
        removed += there
    return removed


def _pages(seqs: list[int]) -> list[list[int]]:
    return [seqs[first : first + NOTES_PER_COMMIT] for first in range(0, len(seqs), NOTES_PER_COMMIT)]
