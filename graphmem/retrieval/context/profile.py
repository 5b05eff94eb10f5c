"""The User Profile: the profile notes of the person who asks, and the lasting facts about them."""

import numpy as np

from graphmem.core.memory_types import MemoryType
from graphmem.core.records import Entity, FactRecord, NoteRecord
from graphmem.core.values import fold_name
from graphmem.engine.text.speakers import NOBODY
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.extractors.protocol import PROGRAMS
from graphmem.extractors.relations import DURABLE, FIRM, SINGLE_VALUED, spoken
from graphmem.procedural.lessons.note_index import NoteIndex, open_to
from graphmem.procedural.lessons.word_checksums import fingerprints
from graphmem.retrieval.context.relevant_memories import only_teller
from graphmem.retrieval.context.schema import GUESS, STATED, BuildContext, ContextPart, Situation
from graphmem.retrieval.recall.filters import names_of_actor
from graphmem.semantic.facts.joins import Validity
from graphmem.semantic.facts.schema import AsOf
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.notes.keys import is_current
from graphmem.semantic.notes.scoring import score_of
from graphmem.semantic.notes.text_index import note_texts

MAX_NOTES, MAX_FACTS = 50, 12
# A profile note matters whatever is asked, and more if it shares a word with the query.
NOTE_RELEVANCE = 0.7
# The scores of facts, which are all below that of a note.
ASKED, VITAL, OTHER = 0.3, 0.2, 0.1
# What a model calls the person that it talks to, when it knows no name.
USER = "user"
_VITAL = {*SINGLE_VALUED, "allergic_to"}


class Profile:
    """What a space holds of the person who asks: the one named, or else the only one who does the asking."""

    def __init__(self, snapshot: Snapshot, request: BuildContext) -> None:
        self._snapshot, self._request = snapshot, request
        seqs = np.array(snapshot.view(NoteIndex).seqs(MemoryType.PROFILE), np.int64)
        notes = list(
            snapshot.scan(seqs[open_to(snapshot, request.stream)[seqs] & is_current(snapshot.index, seqs)])
        )
        self._asker = request.asker or (self._teller() if notes or snapshot.view(TripleIndex).facts else None)
        self._names = set(map(fold_name, names_of_actor(snapshot, self._asker))) if self._asker else set()
        self._tellers = {stream: only_teller(snapshot, stream) for stream in {note.stream for note in notes}}
        self.notes = [note for note in notes if self._is_own(note)]

    def parts(self, situation: Situation, now: int) -> list[ContextPart]:
        asked = set(situation.query)
        notes = sorted((self._of_note(note, asked, now) for note in self.notes), key=lambda part: -part.score)
        return [*notes[:MAX_NOTES], *self._of_facts(asked)]

    def _teller(self) -> str | None:
        if teller := only_teller(self._snapshot, self._request.session or self._request.stream):
            return teller
        corpus = note_texts(self._snapshot).corpus
        return corpus.speakers.only_teller(corpus["actor"])

    def _is_own(self, note: NoteRecord) -> bool:
        """False for another person's note: one about them, or else written by them or in their stream."""
        if not self._asker:
            return True
        about = [thing for thing in map(self._snapshot.thing, note.about) if isinstance(thing, Entity)]
        people = {fold_name(thing.label) for thing in about if self._is_person(thing)} - PROGRAMS
        writers = {fold_name(name) for name in [note.actor] if name} - PROGRAMS
        owners = people - writers or writers or {fold_name(self._tellers[note.stream] or "")} - {""}
        return not owners or not owners.isdisjoint(self._names)

    def _is_person(self, entity: Entity) -> bool:
        """True for a speaker. Another name may be a person's too, and the nameless user's own."""
        if note_texts(self._snapshot).corpus.speakers.number(entity.label) != NOBODY:
            return True
        is_name = entity.category in (None, "person") and not entity.label.islower()
        return is_name and self._request.asker is not None and USER not in self._names

    def _of_note(self, note: NoteRecord, asked: set[int], now: int) -> ContextPart:
        relevance = 1 if asked & set(fingerprints(note.text)) else NOTE_RELEVANCE
        return ContextPart(
            id=note.id,
            section="profile",
            text=note.text,
            # While the asker isn't known, a note says whose it is.
            label="" if self._asker else note.actor or "",
            score=score_of(self._snapshot, note, relevance, now),
            time=self._snapshot.when(note.time),
            actor=note.actor,
        )

    def _of_facts(self, asked: set[int]) -> list[ContextPart]:
        """Returns first the facts that share a word with the query, then the key ones, then the newest."""
        snapshot, asker, scored = self._snapshot, self._asker or USER, []
        table, validity = snapshot.view(TripleIndex), Validity(snapshot, AsOf(at=self._request.now))
        asked = asked - set(fingerprints(asker))
        for entity in snapshot.labelled(asker, Entity)[:1]:
            for fact in map(table.facts.__getitem__, table.candidates((entity.seq, None, None))):
                if validity.holds(fact) and _lasts(fact):
                    text = fact.label.replace(fact.relation, spoken(fact.relation), 1)
                    score = VITAL if fact.relation in _VITAL else OTHER
                    score = ASKED if asked & set(fingerprints(text)) else score
                    scored.append((score, fact.since, fact.id, text, GUESS if fact.sources else STATED))
        return [
            ContextPart(
                id=id_, section="profile", text=text, label=label, score=score, time=snapshot.when(since)
            )
            for score, since, id_, text, label in sorted(scored, reverse=True)[:MAX_FACTS]
        ]


def _lasts(fact: FactRecord) -> bool:
    """True for a stated fact, and for a firm guess of a kind that holds for years."""
    return not fact.sources or (fact.relation in DURABLE and fact.confidence >= FIRM)
