"""Which record holds a claim.

The values of a single-valued relation compete, so a subject's claims of it share one record. Otherwise each
value has its own, and a write costs the same however much else its speaker likes.
"""

from collections.abc import Iterable

from graphmem.core.records import NOWHERE, Claims, FactClaim, FactRecord
from graphmem.core.values import fold
from graphmem.engine.transactions.draft import Draft
from graphmem.extractors.relations import SINGLE_VALUED
from graphmem.semantic.facts.triple_index import TripleIndex, Value, value_of
from graphmem.semantic.facts.validity import declaration_id, declared


def claims_id(subject: int, relation: str, value: Value | None = None) -> str:
    """Returns the id of the record for one value, or without one for all values."""
    whole = f"{subject}-{declaration_id(fold(relation))}"
    return whole if value is None else f"{whole}-{declaration_id(repr(value))}"


def ids_about(facts: Iterable[FactRecord]) -> set[str]:
    """Returns the ids of the records that may hold claims which bear on these facts."""
    return {
        claims_id(fact.subject, fact.relation, value) for fact in facts for value in (None, value_of(fact))
    }


def has_one_guess(draft: Draft, relation: str) -> bool:
    return declared(draft, fold(relation), default=fold(relation) in SINGLE_VALUED)


def own_claims(draft: Draft, ids: Iterable[str]) -> dict[str, Claims]:
    """Returns copies, to change and then to `settle`."""
    return {id_: record.clone() for id_, record in sorted(draft.records(Claims, sorted(ids)).items())}


def home_of(draft: Draft, subject: int, relation: str, said: FactClaim | FactRecord) -> Claims:
    """Returns an empty record with the id under which a claim belongs."""
    value = None if has_one_guess(draft, relation) else value_of(said)
    return Claims(
        id=claims_id(subject, relation, value), subject=subject, relation=relation, value=value, claims=[]
    )


def refiled(draft: Draft, records: Iterable[Claims]) -> list[Claims]:
    """Returns the records with each claim where it belongs, which a merge or a declaration changes."""
    given = {record.id: record for record in records}
    homes: dict[str, Claims] = {}
    moves: list[tuple[str, str, FactClaim]] = []
    for record in list(given.values()):
        is_home = (record.value is None) == has_one_guess(draft, record.relation)
        is_home &= record.id == claims_id(record.subject, record.relation, record.value)
        if is_home and all(record.value in (None, value_of(claim)) for claim in record.claims):
            continue
        # A guess whose claims have all gone is removed when its own record is settled.
        seqs = draft.view(TripleIndex).timeline(record.subject, fold(record.relation))
        guesses = [draft.view(TripleIndex).facts[seq] for seq in seqs] if record.value is None else []
        told: list[FactClaim | FactRecord] = [*record.claims, *(fact for fact in guesses if fact.sources)]
        for said in told:
            home = home_of(draft, record.subject, record.relation, said)
            homes[home.id] = home
            moves += [(record.id, home.id, said)] if isinstance(said, FactClaim) else []
        draft.discard(given.pop(record.id))
    given = homes | own_claims(draft, homes.keys() - given.keys()) | given
    notes = {note.seq: note for note in draft.scan(sorted({claim.note for _, _, claim in moves} - {NOWHERE}))}
    for old, new, claim in moves:
        given[new].claims.append(claim)
        if claim.note in notes:
            note = notes[claim.note] = draft.edit(notes[claim.note])
            note.claimed = sorted({*note.claimed} - {old} | {new})
    return list(given.values())
