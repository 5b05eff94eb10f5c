"""The lines of the User Profile that come from facts about the person who asks."""

from graphmem.core.records import Entity
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.extractors.relations import CANONICAL, SINGLE_VALUED, spoken
from graphmem.procedural.lessons.word_checksums import fingerprints
from graphmem.retrieval.context.relevant_memories import only_teller
from graphmem.retrieval.context.schema import BuildContext, ContextPart, Situation
from graphmem.semantic.facts.claims import EXTRACTED
from graphmem.semantic.facts.joins import Validity
from graphmem.semantic.facts.schema import AsOf
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.notes.text_index import note_texts

MAX_FACTS = 12
# All score below a profile line that the caller wrote.
ASKED, VITAL, OTHER = 0.3, 0.2, 0.1
_VITAL = {*SINGLE_VALUED, "allergic_to"}


def fact_parts(snapshot: Snapshot, request: BuildContext, situation: Situation) -> list[ContextPart]:
    """Returns the asker's facts: first those sharing a word with the query, then the key ones, then the
    newest.
    """
    if (asker := _asker(snapshot, request)) is None:
        return []
    table, validity = snapshot.view(TripleIndex), Validity(snapshot, AsOf(at=request.now))
    asked, scored = set(situation.query) - set(fingerprints(asker)), []
    for entity in snapshot.labelled(asker, Entity)[:1]:
        for fact in map(table.facts.__getitem__, table.candidates((entity.seq, None, None))):
            if validity.holds(fact) and (not fact.sources or fact.relation in CANONICAL):
                text = fact.label.replace(fact.relation, spoken(fact.relation), 1)
                score = VITAL if fact.relation in _VITAL else OTHER
                scored.append(
                    (ASKED if asked & set(fingerprints(text)) else score, fact.since, fact.id, text)
                )
    return [
        ContextPart(id=id_, section="profile", text=text, label="", score=score, time=snapshot.when(since))
        for score, since, id_, text in sorted(scored, reverse=True)[:MAX_FACTS]
    ]


def _asker(snapshot: Snapshot, request: BuildContext) -> str | None:
    """Returns who asks. If the request doesn't say, it is inferred, but only where facts were extracted."""
    if request.asker or EXTRACTED not in snapshot.header.counters:
        return request.asker
    if stream := request.session or request.stream:
        return only_teller(snapshot, stream)
    corpus = note_texts(snapshot).corpus
    return corpus.speakers.only_teller(corpus["actor"])
