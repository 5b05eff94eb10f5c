"""Storing what an extractor found: names become entities, and facts become claims of their notes."""

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Claims, Entity, FactClaim, Location, NoteRecord
from graphmem.core.values import fold_name
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import create
from graphmem.extractors.protocol import Extraction, FoundFact
from graphmem.extractors.relations import OPPOSITES
from graphmem.semantic.extraction.schema import Extracted, Extractions
from graphmem.semantic.facts.claims import EXTRACTED, lapse
from graphmem.semantic.facts.filing import claims_id, home_of, own_claims
from graphmem.semantic.facts.guesses import settle
from graphmem.semantic.notes.reembedding import text_digest

# A subject's seq, a relation, and what is claimed of the two.
_Claimed = tuple[int, str, FactClaim]


def add_extractions(space: Space, request: Extractions) -> Extracted:
    done = Extracted()
    with space.writing() as draft:
        held = draft.by_ids(given.note_id for given in request.notes)
        claimed: list[tuple[Claims, FactClaim]] = []
        notes: list[NoteRecord] = []
        for given in request.notes:
            note = held.pop(given.note_id, None)
            if isinstance(note, NoteRecord) and not note.extracted and text_digest(note) == given.digest:
                draft.next_number(EXTRACTED)
                notes.append(note := draft.edit(note))
                claimed += (
                    found := [(home_of(draft, *each), each[2]) for each in _claims(draft, note, given.found)]
                )
                note.extracted, note.claimed = True, sorted({home.id for home, _ in found})
        # Format 2 kept all of a relation's values in one record, which `settle` splits when it meets it.
        ids = {id_ for home, _ in claimed for id_ in (home.id, claims_id(home.subject, home.relation))}
        records = own_claims(draft, ids)
        for home, claim in claimed:
            records.setdefault(home.id, home).claims.append(claim)
        for note in notes:
            if note.replaced_at is not None:
                lapse((records[id_] for id_ in note.claimed), note)
        settle(draft, records.values())
        done.notes, done.facts = len(notes), sum(claim.confidence > 0 for _, claim in claimed)
    return done


def _claims(draft: Draft, note: NoteRecord, found: Extraction) -> list[_Claimed]:
    for entity in found.entities:
        _entity(draft, note, entity.name, entity.category, is_name=True)
    claimed: list[_Claimed] = []
    for fact in found.facts:
        subject = _entity(draft, note, fact.subject, None, is_name=True)
        target = NOWHERE if fact.object is None else _entity(draft, note, fact.object, None, is_name=False)
        if subject in (NOWHERE, target):
            continue
        if fact.denied or fact.object is None:
            claimed.append((subject, fact.relation, _claim(draft, note, fact, target, True, 0.0)))
            continue
        claimed.append(
            (subject, fact.relation, _claim(draft, note, fact, target, fact.ended, fact.confidence))
        )
        if not fact.ended and (opposite := OPPOSITES.get(fact.relation)):
            claimed.append((subject, opposite, _claim(draft, note, fact, target, True, 0.0)))
    return list(dict.fromkeys(claimed))


def _claim(
    draft: Draft, note: NoteRecord, fact: FoundFact, target: int, ends: bool, confidence: float
) -> FactClaim:
    """A note can't know what holds after it was written."""
    time = note.time if fact.time is None else min(draft.micros(fact.time), note.time)
    return FactClaim(
        note.seq,
        fact.start,
        fact.end,
        target,
        fact.object if target == NOWHERE else None,
        time,
        ends,
        confidence,
    )


def _entity(draft: Draft, note: NoteRecord, name: str, category: str | None, *, is_name: bool) -> int:
    """The one entity with exactly this name or alias, which the note then mentions. A name makes one.

    NOWHERE if several have the name, or if it is a location's.
    """
    known = draft.labelled(name, Entity)
    if len(known) > 1 or (note.actor and fold_name(name) == fold_name(note.actor)):
        known = [thing for thing in known if thing.seq in note.about] or known
    if not known and is_name and not draft.labelled(name, Location):
        known = [create(draft, Entity, name, min(note.time, draft.now), category=category)]
    if len(known) != 1:
        return NOWHERE
    draft.link(note.seq, EdgeType.MENTIONS, known[0].seq, max(note.time, known[0].created_at))
    return known[0].seq
