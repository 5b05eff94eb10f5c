"""Stating facts, ending them, and declaring relations."""

from graphmem.core.errors import InvalidInput, NotFound
from graphmem.core.records import NOWHERE, Entity, FactRecord, SingleValued, Statement
from graphmem.core.values import fold
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import obtain
from graphmem.extractors.relations import SINGLE_VALUED
from graphmem.semantic.facts.claims import end_guesses, reconsider
from graphmem.semantic.facts.joins import Matcher
from graphmem.semantic.facts.rendering import fact_result
from graphmem.semantic.facts.schema import (
    AsOf,
    Declaration,
    EntityId,
    Fact,
    FactsAdded,
    Literal,
    NewFact,
    NewFacts,
    Retirement,
)
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.facts.validity import FactHistory, declaration_id
from graphmem.semantic.graph.entities import entity_of


def add_facts(space: Space, request: NewFacts) -> Fact | FactsAdded:
    with space.writing() as draft:
        history = FactHistory(draft)
        if not isinstance(request.root, list):
            return fact_result(draft, _state(draft, history, request.root, draft.now))
        # A microsecond apart, so that values without a time follow each other as they were listed.
        ids = [_state(draft, history, fact, draft.now + at).id for at, fact in enumerate(request.root)]
        for at in range(len(ids)):
            while ids[at] in history.successors:
                ids[at] = history.successors[ids[at]]
        return FactsAdded(fact_ids=ids)


def declare(space: Space, request: Declaration) -> None:
    with space.writing() as draft:
        relation = fold(request.relation)
        record = SingleValued(id=declaration_id(relation), holds=request.single_valued)
        # Only an exception to a default needs a record that says no.
        wanted = record if request.single_valued or relation in SINGLE_VALUED else None
        if draft.records(SingleValued, [record.id]).get(record.id) == wanted:
            return
        (draft.put if wanted else draft.discard)(record)
        table = draft.view(TripleIndex)
        seqs = table.candidates((None, relation, None))
        FactHistory(draft).rebuild(seqs)
        reconsider(draft, relation)


def retire(space: Space, request: Retirement) -> list[Fact]:
    with space.writing() as draft:
        time = draft.now if request.at is None else draft.micros(request.at)
        holding = Matcher(draft, AsOf(at=draft.when(time))).matches(request)
        if not holding:
            raise NotFound(f"no fact that matches holds at {draft.when(time)}, so there is none to end")
        history = FactHistory(draft)
        ended = [
            fact
            if fact.sources
            else history.state(fact, Statement(time, draft.next_number("statement"), time))
            for fact in holding
        ]
        end_guesses(draft, [fact for fact in ended if fact.sources], time)
        return [fact_result(draft, draft.written.get(fact.seq, fact)) for fact in ended]


def _state(draft: Draft, history: FactHistory, given: NewFact, now: int) -> FactRecord:
    since = now if given.since is None else draft.micros(given.since)
    until = None if given.until is None else draft.micros(given.until)
    if until is not None and until <= since:
        raise InvalidInput(
            f"until ({given.until}) must be after since ({draft.when(since)}); "
            "give an earlier since, or end a stored fact with retire"
        )
    proposed = FactRecord(
        id="",
        seq=NOWHERE,
        label="",
        created_at=draft.now,
        updated_at=draft.now,
        subject=_entity(draft, given.subject, since),
        relation=given.relation,
        confidence=given.confidence,
        properties=given.properties or {},
        statements=[],
        since=since,
    )
    if isinstance(given.object, str | EntityId):
        proposed.object = _entity(draft, given.object, since)
    else:
        proposed.value = given.object.text if isinstance(given.object, Literal) else given.object
    fact = history.state(proposed, Statement(since, draft.next_number("statement"), until))
    return _enriched(draft, fact, proposed)


def _enriched(draft: Draft, fact: FactRecord, repeat: FactRecord) -> FactRecord:
    """A repeat can raise the confidence, and add properties."""
    confidence, properties = max(fact.confidence, repeat.confidence), fact.properties | repeat.properties
    if (confidence, properties) != (fact.confidence, fact.properties):
        fact = draft.edit(fact, draft.now)
        fact.confidence, fact.properties = confidence, properties
    return fact


def _entity(draft: Draft, term: str | EntityId, since: int) -> int:
    if isinstance(term, EntityId):
        return entity_of(draft, term.entity_id).seq
    found = draft.named(term, Entity)
    # A read as of some time shows only the things that were known by then.
    return (found[0] if len(found) == 1 else obtain(draft, Entity, term, min(since, draft.now))).seq
