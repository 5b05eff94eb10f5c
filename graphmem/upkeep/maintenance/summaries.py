"""Summarisation: turning a finished or long stream into summary notes."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten

import numpy as np

from graphmem.core.arrays import Ints
from graphmem.core.edge_keys import neighbour_of, node_of
from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.memory_types import Layer, MemoryType
from graphmem.core.records import NOWHERE, EpisodeRecord, NoteRecord
from graphmem.core.times import HOUR
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.step_counts import entities_in, events_in, places_in
from graphmem.procedural.lessons.note_index import RUN, NoteIndex
from graphmem.procedural.lessons.word_checksums import fingerprints
from graphmem.semantic.notes.derived import derive

SENTENCES = 4
SENTENCE_CHARACTERS = 200
SOURCE_CHARACTERS = 1_000
NAMED_THINGS = 5
SUMMARY_IMPORTANCE = 0.6
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")

Source = NoteRecord | EpisodeRecord


@dataclass
class Stretch:
    """Consecutive events of one stream that have no summary."""

    sources: list[Source]

    @property
    def id(self) -> str:
        return f"summary-{self.sources[0].seq}-{self.sources[-1].seq}"

    @property
    def events(self) -> int:
        return sum(map(_events, self.sources))

    def transcript(self, snapshot: Snapshot) -> str:
        return "\n".join(
            describe(snapshot, source) if isinstance(source, EpisodeRecord) else _said(source, source.text)
            for source in self.sources
        )


def due(snapshot: Snapshot, now: int) -> Iterator[Stretch]:
    settings, index = snapshot.settings.lessons, snapshot.index
    if not settings.summaries:
        return
    seqs = _unsummarised(snapshot, now)
    numbers = index.stream_numbers[seqs]
    for own in np.split(seqs, np.flatnonzero(np.diff(numbers)) + 1) if len(seqs) else []:
        stretch, events = Stretch([]), 0
        for source in snapshot.scan(own):
            stretch.sources.append(source)
            events += _events(source)
            if events >= max(settings.summary_long_events, settings.summary_min_events):
                yield stretch
                stretch, events = Stretch([]), 0
        if events >= settings.summary_min_events:
            stream = snapshot.stream(stretch.sources[0].stream or "")
            last = max(int(index.ends[own].max()), stream.frame.end if stream and stream.frame else -math.inf)
            if now - last >= settings.summary_idle_hours * HOUR:
                yield stretch


def summarise(draft: Draft, stretch: Stretch, text: str | None) -> None:
    first, end = stretch.sources[0], max(source.span()[1] for source in stretch.sources)
    summary = derive(
        draft,
        stretch.id,
        text or _extract(draft, stretch),
        MemoryType.SUMMARY,
        end,
        importance=SUMMARY_IMPORTANCE,
        properties={"events": stretch.events},
    )
    summary.stream, summary.stream_number = first.stream, first.stream_number
    for source in stretch.sources:
        draft.link(summary.seq, EdgeType.DERIVED_FROM, source.seq, end)


def describe(snapshot: Snapshot, *episodes: EpisodeRecord) -> str:
    """The commonest places, entities and events."""
    steps = [step for episode in episodes for step in episode.steps]
    groups = {"Places": places_in(steps), "Seen": entities_in(steps), "Events": events_in(steps)}
    commonest = {name: Counter(counts).most_common(NAMED_THINGS) for name, counts in groups.items() if counts}
    return " ".join(
        f"{name}: {', '.join(str(snapshot.label(seq)) for seq, _ in best)}."
        for name, best in commonest.items()
    )


def _unsummarised(snapshot: Snapshot, now: int) -> Ints:
    """Returns the notes, and episodes without notes, that no summary covers, by stream and time."""
    index, notes_by_role = snapshot.index, snapshot.view(NoteIndex)
    wanted = np.isin(index.types, [NODE_CODES["note"], NODE_CODES["episode"]])
    wanted &= (index.stream_numbers != NOWHERE) & (index.ends <= now)
    # A note that ends after it starts has been replaced.
    wanted &= (index.types != NODE_CODES["note"]) | (index.ends == index.starts)
    wanted[notes_by_role.seqs(RUN, Layer.RM, MemoryType.SENSORY, MemoryType.PROFILE, MemoryType.SUMMARY)] = (
        False
    )
    covered, _ = index.edges.typed(
        np.array(notes_by_role.seqs(MemoryType.SUMMARY), np.int64), EdgeType.DERIVED_FROM
    )
    wanted[neighbour_of(covered)] = False
    held, _ = index.edges.typed(index.of_type("episode"), EdgeType.IN_EPISODE, incoming=True)
    wanted[node_of(held[index.types[neighbour_of(held)] == NODE_CODES["note"]])] = False
    seqs = np.flatnonzero(wanted)
    return seqs[np.lexsort((index.starts[seqs], index.stream_numbers[seqs]))]


def _extract(snapshot: Snapshot, stretch: Stretch) -> str:
    start, end = stretch.sources[0].span()[0], max(source.span()[1] for source in stretch.sources)
    period = " to ".join(snapshot.when(time).isoformat(" ", "minutes")[:16] for time in (start, end))
    episodes = [source for source in stretch.sources if isinstance(source, EpisodeRecord)]
    sentences = _central([source for source in stretch.sources if isinstance(source, NoteRecord)])
    pieces = [f"{stretch.events} events, {period}.", describe(snapshot, *episodes), *sentences]
    return " ".join(piece for piece in pieces if piece)


def _central(notes: list[NoteRecord]) -> list[str]:
    """The sentences that together cover most of what the notes keep returning to, in their own order."""
    sentences = [
        (note, text, set(fingerprints(text)))
        for note in notes
        for text in _SENTENCE_END.split(note.text[:SOURCE_CHARACTERS])
        if text.strip()
    ]
    counts = Counter(word for _, _, words in sentences for word in words)
    # A word in one sentence is an aside, and a word in all of them is filler.
    salience = {word: count * math.log((len(sentences) + 1) / count) for word, count in counts.items()}
    chosen: set[int] = set()
    while sentences and len(chosen) < SENTENCES:
        gains = [
            math.fsum(salience[word] for word in words) * (0.5 + note.importance) / math.sqrt(len(words) + 4)
            for note, _, words in sentences
        ]
        best = gains.index(max(gains))
        if best in chosen or (chosen and not gains[best]):
            break
        chosen.add(best)
        salience.update(dict.fromkeys(sentences[best][2], 0.0))
    return [_said(*sentences[at][:2], SENTENCE_CHARACTERS) for at in sorted(chosen)]


def _said(note: NoteRecord, text: str, limit: int = SOURCE_CHARACTERS) -> str:
    short = shorten(text[: limit + 1], limit, placeholder="…")
    short = text[:limit] if short == "…" else short
    return f"{note.actor}: {short}" if note.actor else short


def _events(source: Source) -> int:
    return len(source.steps) if isinstance(source, EpisodeRecord) else 1
