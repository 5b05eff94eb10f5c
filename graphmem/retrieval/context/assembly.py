"""Context assembly: gathering the profile, lessons, relevant memories and recent messages for a prompt."""

import re

import numpy as np

from graphmem.core.arrays import Mask
from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import Layer, MemoryType, expired_until
from graphmem.core.records import NOWHERE, NoteRecord
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.procedural.lessons.note_index import DREAMED, RUN, LessonEntry, NoteIndex, open_to
from graphmem.procedural.traces.trace import read_trace
from graphmem.retrieval.context.budget import estimate_tokens, fit, message_parts
from graphmem.retrieval.context.exact_answers import exact_parts
from graphmem.retrieval.context.lesson_matching import is_about_call, similarity
from graphmem.retrieval.context.profile import Profile
from graphmem.retrieval.context.relevant_memories import relevant_parts
from graphmem.retrieval.context.schema import (
    BuildContext,
    Context,
    ContextPart,
    MatchLessons,
    Section,
    Situation,
    one_line,
)
from graphmem.retrieval.context.situation import situation_of
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.facts.visibility import seen_from
from graphmem.semantic.notes.access_counts import count_access
from graphmem.semantic.notes.keys import is_current
from graphmem.semantic.notes.scoring import present, score_of

MAX_STORED_MESSAGES = 10
# This many more lessons than are wanted are chosen by relevance, and `memory_score` chooses among them.
CANDIDATES = 30
# What a lesson about the very command scores more than one about its program.
SAME_OPERANDS = 0.5
# What the user's own word on the pending call scores more than any other lesson about it.
CORRECTED = 2.0


def context(space: Space, request: BuildContext) -> Context:
    trace = read_trace(request.messages or [], "messages")
    settings, situation = space.scope.settings.lessons, situation_of(request, trace)
    with space.reading() as whole:
        snapshot, now = seen_from(whole, request.stream), present(whole, request.now)
        profile = Profile(snapshot, request) if request.profile else None
        parts = [
            *(profile.parts(situation, now) if profile else ()),
            *_lessons(snapshot, situation, settings.parts.max_lessons, request.stream, now),
            *(exact_parts(space, snapshot, request) if snapshot.index.things else ()),
            *_relevant(snapshot, request, profile.notes if profile else [], now),
            *(
                _stored_messages(snapshot, request, now)
                if request.messages is None
                else message_parts(request.messages)
            ),
        ]
        built = fit(parts, request.budget, settings, estimate_tokens) if request.fit else Context(parts=parts)
        _count_accesses(snapshot, [*built.profile, *built.lessons, *built.relevant])
    return built.model_copy(update={"warning": trace.notice}) if trace.notice else built


def match_lessons(space: Space, request: MatchLessons) -> list[ContextPart]:
    with space.reading() as snapshot:
        lessons = _lessons(
            snapshot, request.situation, request.limit, request.stream, present(snapshot, request.now)
        )
        _count_accesses(snapshot, lessons)
    return lessons


def _visible(snapshot: Snapshot, stream: str | None) -> Mask:
    """Returns a mask of the nodes that the stream may see, without the notes that were replaced."""
    visible, notes = open_to(snapshot, stream), snapshot.index.of_type("note")
    visible[notes] &= is_current(snapshot.index, notes)
    return visible


def _count_accesses(snapshot: Snapshot, parts: list[ContextPart]) -> None:
    records = snapshot.by_ids(part.id for part in parts if part.id).values()
    count_access(snapshot, (record.seq for record in records if isinstance(record, NoteRecord)))


def _lessons(
    snapshot: Snapshot, situation: Situation, limit: int, stream: str | None, now: int
) -> list[ContextPart]:
    """Returns the lessons that fit a situation best. Those about the pending call come first."""
    if not limit:
        return []
    visible, anything = _visible(snapshot, stream), situation == Situation()
    fits = {
        seq: fitness
        for seq, entry in snapshot.view(NoteIndex).lessons.items()
        if visible[seq] and ((fitness := _fitness(situation, entry))[1] or anything)
    }
    shortlist = sorted(fits, key=lambda seq: (fits[seq], seq), reverse=True)
    notes = snapshot.nodes(shortlist if anything else shortlist[: limit + CANDIDATES])
    scores = {
        note.seq: fits[note.seq][0] + score_of(snapshot, note, fits[note.seq][1], now) for note in notes
    }
    notes.sort(key=lambda note: (-scores[note.seq], note.seq))
    # A dreamed strategy only repeats its lessons, so it is left out where one of them is shown.
    shown = {note.seq for note in [note for note in notes if DREAMED not in note.private][:limit]}
    notes = [
        note
        for note in notes
        if DREAMED not in note.private
        or shown.isdisjoint(snapshot.neighbours(note.seq, EdgeType.DERIVED_FROM))
    ]
    return [
        _part(snapshot, note, "lessons", scores[note.seq], ", ".join(note.tags) or note.memory_type)
        for note in notes[:limit]
    ]


def _fitness(situation: Situation, entry: LessonEntry) -> tuple[float, float]:
    """Scores a lesson twice: how far it is about the pending call, and how relevant it is."""
    if not entry.command or situation.commands is None:
        return is_about_call(situation, entry) * (1 + CORRECTED * entry.is_correction), similarity(
            situation, entry
        )
    if entry.command[0] not in situation.commands:
        return 0, similarity(situation.model_copy(update={"tool": None, "tools_used": []}), entry)
    alike = similarity(situation.model_copy(update={"tool": entry.tags[0] if entry.tags else None}), entry)
    is_same = len(entry.command) > 1 and entry.command[1] in situation.commands
    return 1 + SAME_OPERANDS * is_same + CORRECTED * entry.is_correction, alike


def _relevant(
    snapshot: Snapshot, request: BuildContext, shown: list[NoteRecord], now: int
) -> list[ContextPart]:
    allowed = _visible(snapshot, request.stream)
    allowed[snapshot.view(NoteIndex).seqs(RUN, Layer.RM)] = False
    allowed[[note.seq for note in shown]] = False
    # A guess only repeats its notes, which say more.
    allowed[list(snapshot.view(TripleIndex).guesses)] = False
    return relevant_parts(snapshot, request, allowed, now)


def _stored_messages(snapshot: Snapshot, request: BuildContext, now: int) -> list[ContextPart]:
    session = request.session or request.stream
    if session is None or snapshot.stream(session) is None:
        return []
    derived = snapshot.view(NoteIndex).seqs(RUN, Layer.RM, MemoryType.PROFILE, MemoryType.SUMMARY)
    seqs = snapshot.in_order("note", None, None, session)
    latest = seqs[~np.isin(seqs, derived) & is_current(snapshot.index, seqs)][-MAX_STORED_MESSAGES:]
    cutoff = expired_until(now, snapshot.settings.lessons)
    return [
        _message(snapshot, note)
        for note in snapshot.scan(latest)
        if (note.step != NOWHERE or note.actor)
        and (note.memory_type != MemoryType.SENSORY or note.time > cutoff)
    ]


def _message(snapshot: Snapshot, note: NoteRecord) -> ContextPart:
    """Turns a stored note into a user's or assistant's message, and never into a system message."""
    part = _part(snapshot, note, "recent", 0.0, note.actor or "user")
    role = "assistant" if part.label.lower() == "assistant" else "user"
    content = one_line(note.text if part.label.lower() == role else f"{part.label}: {note.text}")
    part.message = {"role": role, "content": re.sub("^#", r"\\#", content)}
    return part


def _part(
    snapshot: Snapshot, note: NoteRecord, section: Section, score: float, label: str = ""
) -> ContextPart:
    time = snapshot.when(note.time)
    return ContextPart(
        id=note.id, section=section, text=note.text, label=label, score=score, time=time, actor=note.actor
    )
