"""Chooses the recalled memories that bear on a query, how much of each to show, and their order."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from graphmem.core.arrays import Mask
from graphmem.core.kinds import EdgeType
from graphmem.core.memory_score import memory_score
from graphmem.core.memory_types import Layer, MemoryType, expired_until
from graphmem.core.records import NOWHERE, Entity, EpisodeRecord, NoteRecord
from graphmem.core.times import SECOND
from graphmem.core.values import MAX_K
from graphmem.engine.text.excerpts import excerpt
from graphmem.engine.text.tokenizer import PART_CHARACTERS
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.context.later_words import LaterWords
from graphmem.retrieval.context.schema import BuildContext, ContextPart
from graphmem.retrieval.recall.merge import Rankings
from graphmem.retrieval.recall.pipeline import rank_memories
from graphmem.retrieval.recall.ranker.relevance import confidence, judge, subject_of
from graphmem.retrieval.recall.schema import Recall
from graphmem.retrieval.recall.text_search import TextMatches
from graphmem.semantic.facts.claims import EXTRACTED
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.notes.scoring import score_of
from graphmem.semantic.notes.text_index import ThingNames, note_texts
from graphmem.upkeep.maintenance.summaries import describe

# So many more than are wanted are recalled, among which importance and later statements are looked for.
SPARE = 30
# Episodes and facts have no importance of their own.
PLAIN_IMPORTANCE = 0.5
# A later note of the same actor may replace one of whose match it has this share. The latest few are kept.
RESTATES, RESTATEMENTS = 0.75, 3
# So many of the best lines are given their speaker's later word. The very best is followed for more steps.
FOLLOWED, FOLLOWING_STEPS = 3, 2
# Two notes are on one matter if they have this share of the better one's match in common.
SAME_MATTER = 0.5
# Notes share the budget, at about this many characters a token, as if there were at least so many.
# The best note always gets that largest share, since the answer is most likely in it.
CHARACTERS_PER_TOKEN, LEAST_SHARING, SHORTEST_EXCERPT = 3, 4, 280
_TIE = 1e-4


@dataclass(eq=False)
class _Line:
    record: Any
    relevance: float
    held: dict[str, float] = field(default_factory=dict)
    part: int = 0
    score: float = 0.0
    # The line to which it is the speaker's later word.
    follows: "_Line | None" = None

    def has_of(self, other: "_Line") -> float:
        """Returns the share of the query's words in `other` that this line holds too."""
        shared = sum(share for term, share in other.held.items() if term in self.held)
        return shared / sum(other.held.values()) if shared else 0.0


def relevant_parts(snapshot: Snapshot, request: BuildContext, allowed: Mask, now: int) -> list[ContextPart]:
    """Returns the relevant memories in reading order. Their scores decide which go when room is short."""
    if not request.k or (not request.query.strip() and request.vector is None):
        return []
    cue = Recall(
        text=request.query,
        k=min(request.k + SPARE, MAX_K),
        now=request.now,
        vector=request.vector,
        embedder=request.embedder,
        asker=request.asker or only_teller(snapshot, request.session or request.stream),
    )
    rankings, matches, _, _ = rank_memories(snapshot, cue, allowed)
    lines = _lines(snapshot, rankings, matches, request.min_relevance, now)
    for line in lines:
        line.score = _score(snapshot, line, now)
    lines = _with_restatements(lines, request.min_relevance)
    lines = _with_later_words(snapshot, sorted(lines, key=lambda line: -line.score), allowed, now)
    if not any(line.held for line in lines):
        lines += _former_facts(snapshot, matches, now)
    lines = sorted(lines, key=lambda line: -line.score)[: request.k]
    budget = snapshot.settings.lessons.context_tokens if request.budget is None else request.budget
    best, others = (
        min(max(CHARACTERS_PER_TOKEN * budget // sharing, SHORTEST_EXCERPT), PART_CHARACTERS)
        for sharing in (LEAST_SHARING, max(len(lines), LEAST_SHARING))
    )
    return [_part(snapshot, line, best if line is lines[0] else others) for line in _by_matter(lines)]


def only_teller(snapshot: Snapshot, stream: str | None) -> str | None:
    """The one actor of a stream who doesn't merely answer, if there is just one."""
    if stream is None or (known := snapshot.stream(stream)) is None:
        return None
    corpus = note_texts(snapshot).corpus
    return corpus.speakers.only_teller(corpus["actor"][corpus["stream"] == known.number])


def _lines(
    snapshot: Snapshot, rankings: Rankings, matches: TextMatches, least: float, now: int
) -> list[_Line]:
    names_a_thing = any(
        _is_familiar(snapshot, seq) for seq in matches.things.keys() - matches.partly_named.keys()
    )
    judged = [
        *judge(matches.notes, names_a_thing=names_a_thing),
        *judge(matches.facts, names_a_thing=names_a_thing),
    ]
    lines = {one.seq: _Line(None, one.relevance, one.held, one.part) for one in judged}
    # What only the graph leads to is as relevant as the query is about the things that it names.
    sure = _about_things(snapshot, matches, names_a_thing)
    for seqs, scores in (rankings.notes, rankings.facts, rankings.episodes):
        for seq, score in zip(seqs.tolist(), scores.tolist(), strict=True):
            if seq not in lines and (relevance := sure * score / (scores[0] or 1)) >= least:
                lines[seq] = _Line(None, relevance)
    is_silent = all(line.relevance < least for line in lines.values())
    for record in [] if is_silent else snapshot.nodes(lines):
        lines[record.seq].record = record
    expired = expired_until(now, snapshot.settings.lessons)
    return [line for line in lines.values() if line.record and _says_something(line.record, expired)]


def _is_familiar(snapshot: Snapshot, seq: int) -> bool:
    """False for an entity that is only a word which an extractor picked up, with no fact or sighting."""
    thing = snapshot.thing(seq)
    if EXTRACTED not in snapshot.header.counters or not isinstance(thing, Entity):
        return True
    return (
        thing.stated
        or thing.seen_at is not None
        or bool(snapshot.neighbours(seq, EdgeType.SUBJECT, incoming=True))
    )


def _about_things(snapshot: Snapshot, matches: TextMatches, names_a_thing: bool) -> float:
    if matches.query is None or matches.episodes:
        return 1.0
    subject, names = subject_of(matches.query), snapshot.view(ThingNames).by_term
    coverage = sum(term in names for term in subject) / len(subject) if subject else 1.0
    if any(day.is_relative for day in matches.query.dates) and not (matches.notes or matches.facts):
        coverage = 1.0
    return confidence(matches.query, coverage, len(names), names_a_thing=names_a_thing)


def _says_something(record: Any, expired: int) -> bool:
    """False for an expired sensory note, and for an episode whose own notes already tell it."""
    if isinstance(record, EpisodeRecord):
        return all(step.note == NOWHERE for step in record.steps)
    return (
        not isinstance(record, NoteRecord)
        or record.memory_type != MemoryType.SENSORY
        or record.time > expired
    )


def _score(snapshot: Snapshot, line: _Line, now: int) -> float:
    """Relevance, scaled by importance. Age and use only break ties."""
    record, is_note = line.record, isinstance(line.record, NoteRecord)
    worth = memory_score(
        1, record.importance if is_note else PLAIN_IMPORTANCE, settings=snapshot.settings.lessons
    )
    return line.relevance * worth.final_score + (_TIE * score_of(snapshot, record, 0, now) if is_note else 0)


def _with_restatements(lines: list[_Line], least: float) -> list[_Line]:
    """Keeps the relevant lines, and adds any later note that may replace one, ranked above it."""
    kept = {line.record.seq: line for line in lines if line.relevance >= least}
    notes = [line for line in lines if isinstance(line.record, NoteRecord) and line.held]
    notes.sort(key=lambda line: (line.record.time, line.record.seq))
    scores = [line.score for line in notes]
    for place, old in enumerate(notes):
        later = (new for new in reversed(notes[place + 1 :]) if _may_replace(new, old))
        for age, new in enumerate(islice(later, RESTATEMENTS) if old.relevance >= least else ()):
            new.score = max(new.score, scores[place] + _TIE * (RESTATEMENTS - age))
            kept[new.record.seq] = new
    return list(kept.values())


def _may_replace(new: _Line, old: _Line) -> bool:
    return bool(new.record.actor == old.record.actor and new.has_of(old) >= RESTATES)


def _with_later_words(snapshot: Snapshot, ranked: list[_Line], allowed: Mask, now: int) -> list[_Line]:
    """Adds the speaker's later word to the best statements, ranked just below each, since it is a guess."""
    notes = [line for line in ranked if isinstance(line.record, NoteRecord)]
    if not notes:
        return ranked
    later, lines = LaterWords(snapshot, allowed), {line.record.seq: line for line in ranked}
    expired = expired_until(now, snapshot.settings.lessons)
    waiting = [line for line in notes[:FOLLOWED] if later.is_statement(line.record)]
    for _ in range(FOLLOWING_STEPS):
        found = [(old, seq) for old in waiting for seq in later.after(old.record)]
        for record in snapshot.nodes({seq for _, seq in found} - lines.keys()):
            if _says_something(record, expired):
                lines[record.seq] = _Line(record, 0)
        waiting = []
        for old, new in ((old, lines[seq]) for old, seq in found if seq in lines):
            if new.score < old.score - _TIE:
                new.score, new.follows = old.score - _TIE, old
                waiting += [new] if notes[0] in (old, old.follows) else []
    return list(lines.values())


def _former_facts(snapshot: Snapshot, matches: TextMatches, now: int) -> list[_Line]:
    """Returns the last retired fact stated of each named thing, for when no line holds its name."""
    table, found = snapshot.view(TripleIndex), []
    for thing in sorted(matches.things.keys() - matches.partly_named.keys()):
        facts = (table.facts[seq] for seq in table.candidates((None, None, thing)))
        ended = [fact for fact in facts if fact.retired and not fact.sources and (fact.until or now) <= now]
        found += sorted(ended, key=lambda fact: fact.since)[-1:]
    return [_Line(fact, 1, score=1) for fact in found]


def _by_matter(ranked: list[_Line]) -> list[_Line]:
    """Groups lines on the same matter at the rank of the best, each group in order of time."""
    matters: list[list[_Line]] = []
    for line in ranked:
        is_note = isinstance(line.record, NoteRecord)
        own = next((one for one in matters if line.follows in one), None)
        own = own or next((one for one in matters if is_note and _same_matter(line, one[0])), None)
        if own is None:
            matters.append(own := [])
        own.append(line)
    return [line for matter in matters for line in (_by_time(matter) if len(matter) > 1 else matter)]


def _same_matter(line: _Line, best: _Line) -> bool:
    return isinstance(best.record, NoteRecord) and line.has_of(best) >= SAME_MATTER


def _by_time(lines: list[_Line]) -> list[_Line]:
    """Sorts notes by time, and those from the same second by importance."""
    first = min(line.record.time for line in lines)

    def place(line: _Line) -> tuple[float, ...]:
        note = line.record
        return (note.time - first) // SECOND, -note.importance, note.time, note.seq

    return sorted(lines, key=place)


def _part(snapshot: Snapshot, line: _Line, room: int) -> ContextPart:
    record, actor = line.record, None
    if isinstance(record, NoteRecord):
        text, layer, time = excerpt(record.text, line.part, line.held, room), record.layer, record.time
        actor = record.actor
    elif isinstance(record, EpisodeRecord):
        text, layer, time = f"{record.label}. {describe(snapshot, record)}", Layer.EM.value, record.end_time
    else:
        text, layer, time = record.label, Layer.SM.value, record.since
        text += "" if record.until is None else f" (until {snapshot.when(record.until).date().isoformat()})"
    return ContextPart(
        id=record.id,
        section="relevant",
        text=text,
        label=layer,
        score=line.score,
        time=snapshot.when(time),
        actor=actor,
    )
