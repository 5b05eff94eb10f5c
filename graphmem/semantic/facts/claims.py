"""Updates the claims that notes make when a note, an entity or a stated fact changes."""

from collections.abc import Iterable

from msgspec.structs import replace

from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.records import NOWHERE, Claims, FactClaim, FactRecord, NoteRecord, kind_of
from graphmem.core.values import fold
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import remove_unused
from graphmem.semantic.facts.filing import claims_id, home_of, ids_about, own_claims
from graphmem.semantic.facts.guesses import settle
from graphmem.semantic.facts.triple_index import TripleIndex, value_of

# The counter of the notes that an extractor has read. A space without any has nothing to keep in step.
EXTRACTED = "extracted"


def follow_claims(draft: Draft) -> None:
    """Runs before each commit. Running it twice changes nothing more."""
    if EXTRACTED not in draft.header.counters:
        return
    index, committed = draft.index, draft.committed()
    removed = sorted(seq for seq in draft.removed if seq < index.size)
    gone = [seq for seq in removed if index.types[seq] == NODE_CODES["note"]] + sorted(draft.reworded)
    silenced = list(committed.scan(gone))
    forgotten = [
        draft.view(TripleIndex).facts[seq]
        for seq in removed
        if index.types[seq] == NODE_CODES["fact"] and seq not in draft.unfounded
    ]
    written = list(draft.written.values())
    stated = [node for node in written if isinstance(node, FactRecord) and not node.sources]
    replaced = [node for node in written if isinstance(node, NoteRecord) and node.replaced_at is not None]
    ids = {id_ for note in [*silenced, *replaced] for id_ in note.claimed}
    ids |= ids_about([*forgotten, *stated])
    if records := own_claims(draft, ids):
        _withdraw(records.values(), {note.seq for note in silenced}, forgotten)
        for note in replaced:
            lapse(records.values(), note)
        settle(draft, records.values())
    for seq in draft.reworded - draft.removed:
        draft.written[seq].claimed = []
    remove_unused(draft, {s for seq in draft.reworded for s in committed.neighbours(seq, EdgeType.MENTIONS)})


def _withdraw(records: Iterable[Claims], notes: set[int], forgotten: list[FactRecord]) -> None:
    """A guess that the caller has forgotten takes its claims with it, or it would come back."""
    denied = {
        (claims_id(fact.subject, fact.relation), value_of(fact), source.note)
        for fact in forgotten
        for source in fact.sources
    }
    for record in records:
        pair = claims_id(record.subject, record.relation)
        record.claims = [
            claim
            for claim in record.claims
            if claim.note not in notes and (pair, value_of(claim), claim.note) not in denied
        ]


def lapse(records: Iterable[Claims], note: NoteRecord) -> None:
    """What a note claims ends when another takes its key."""
    assert note.replaced_at is not None
    for record in records:
        ends = [
            replace(claim, time=note.replaced_at, ends=True, confidence=0.0)
            for claim in record.claims
            if claim.note == note.seq and not claim.ends
        ]
        record.claims = list(dict.fromkeys([*record.claims, *ends]))


def end_guesses(draft: Draft, guesses: list[FactRecord], time: int) -> None:
    records = own_claims(draft, ids_about(guesses))
    for fact in guesses:
        value = None if fact.value is None else str(fact.value)
        end = FactClaim(NOWHERE, 0, 0, fact.object, value, time, ends=True, confidence=0.0)
        home = home_of(draft, fact.subject, fact.relation, fact)
        records.setdefault(home.id, home).claims.append(end)
    settle(draft, records.values())


def reconsider(draft: Draft, relation: str) -> None:
    """Works out anew the guesses of a folded relation."""
    settle(draft, [record.clone() for record in all_claims(draft) if fold(record.relation) == relation])


def all_claims(draft: Draft) -> list[Claims]:
    """As they were before this draft."""
    return list(draft.store.scan(kind_of(Claims))) if EXTRACTED in draft.header.counters else []


def move_claims(draft: Draft, keep: int, other: int) -> None:
    """Has the claims of one entity speak of another, once its facts do."""
    moved = [
        record.clone()
        for record in all_claims(draft)
        if record.subject in (keep, other) or any(claim.object == other for claim in record.claims)
    ]
    for record in moved:
        record.subject = keep if record.subject == other else record.subject
        record.claims = [replace(c, object=keep) if c.object == other else c for c in record.claims]
    settle(draft, moved)


def mend_claims(draft: Draft) -> None:
    """After nodes were deleted by hand: claims go with their notes."""
    records = all_claims(draft)
    for record in records:
        record.claims = [c for c in record.claims if c.note == NOWHERE or _is_note(draft, c.note)]
    settle(draft, records)


def _is_note(draft: Draft, seq: int) -> bool:
    return bool(draft.index.types[seq] == NODE_CODES["note"]) and seq not in draft.removed
