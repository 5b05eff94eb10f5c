"""Guesses: the facts that follow from what notes claim.

They are a function of one subject's and relation's claims and stated facts, and are worked out anew when
either changes. So the order of arrival doesn't matter, and a claim that goes restores what it retired.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, groupby

from graphmem.core.edge_keys import edge_key
from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, Claims, FactClaim, FactRecord, Source, Statement
from graphmem.core.times import LATEST
from graphmem.core.values import fold
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.removal import remove_node, remove_unused
from graphmem.extractors.relations import FIRM
from graphmem.semantic.facts.filing import refiled
from graphmem.semantic.facts.triple_index import TripleIndex, Value, value_of
from graphmem.semantic.facts.validity import label_of, link_entities

MAX_QUOTE = 500
# Of claims that repeat each other, so many of the first and of the last are kept, so a repeat stays cheap.
KEPT_REPEATS = 50
# The value of a claim that ends whichever holds.
ANY = ""


@dataclass
class _Run:
    """One unbroken interval of one value."""

    since: int
    claims: list[FactClaim] = field(default_factory=list)
    until: int | None = None
    retired: bool = False
    confidence: float = 0.0


def settle(draft: Draft, records: Iterable[Claims]) -> None:
    """Stores these claims, and makes their guesses what they should be."""
    table, loose = draft.view(TripleIndex), set[int]()
    drafted: dict[tuple[int, str, Value | None], list[int]] = {}
    for node in draft.written.values():
        for value in (None, value_of(node)) if isinstance(node, FactRecord) else ():
            drafted.setdefault((node.subject, fold(node.relation), value), []).append(node.seq)
    for record in refiled(draft, records):
        pair, value = (record.subject, fold(record.relation)), record.value
        stored = table.timeline(*pair) if value is None else table.with_value(*pair, value)
        seqs = sorted({*stored, *drafted.get((*pair, value), ())} - draft.removed)
        facts = [draft.written.get(seq) or table.facts[seq] for seq in seqs]
        facts = [fact for fact in facts if fact.subject == record.subject and value in (None, value_of(fact))]
        record.claims = _thinned(_with_ground(draft, record))
        runs = _runs(record.claims, [fact for fact in facts if not fact.sources], single=value is None)
        (draft.put if record.claims else draft.discard)(record)
        loose |= _realise(draft, record, runs, [fact for fact in facts if fact.sources])
    remove_unused(draft, loose)


def _with_ground(draft: Draft, record: Claims) -> list[FactClaim]:
    """Without those whose entities are gone, nor the caller's end of what no note claims any more."""
    claims = [
        claim
        for claim in (record.claims if draft.thing(record.subject) else ())
        if claim.object == NOWHERE or draft.thing(claim.object)
    ]
    told = {value_of(claim) for claim in claims if claim.note != NOWHERE}
    return [claim for claim in claims if value_of(claim) in told]


def _thinned(claims: list[FactClaim]) -> list[FactClaim]:
    """Returns the claims in order of time, without the middle of a long row that says the same."""

    def said(claim: FactClaim) -> tuple[Value, bool, bool, bool]:
        return value_of(claim), claim.ends, claim.confidence >= FIRM, claim.note == NOWHERE

    ordered = sorted(claims, key=lambda claim: (claim.time, not claim.ends, claim.note, claim.start))
    repeats = (list(row) for _, row in groupby(ordered, said))
    return [claim for row in repeats for claim in (*row[:KEPT_REPEATS], *row[KEPT_REPEATS:][-KEPT_REPEATS:])]


def _runs(claims: list[FactClaim], stated: list[FactRecord], single: bool) -> list[_Run]:
    """A claim is void while a stated fact speaks of the same, and a guess ends where one begins.

    A weak claim is void too while a firmer guess holds. The claims come in order of time.
    """
    runs: list[_Run] = []
    latest: dict[Value, _Run] = {}
    holding: _Run | None = None

    def rivals(value: Value) -> list[FactRecord]:
        return [fact for fact in stated if single or value_of(fact) == value]

    for claim in claims:
        value, time = value_of(claim), claim.time
        if any(fact.since <= time < (fact.until or LATEST) for fact in rivals(value)):
            continue
        # "I was laid off, and joined Globex last week" doesn't end the job that it tells of.
        ends_any = value == ANY and holding and all(each.note != claim.note for each in holding.claims)
        run = holding if ends_any else latest.get(value)
        is_contested = single and holding and holding is not run and (holding.until or LATEST) > time
        if is_contested and holding and not claim.ends and claim.confidence < min(FIRM, holding.confidence):
            continue
        lasts = run is not None and (run.until is None or run.until >= time)
        if claim.ends and run and lasts:
            run.claims.append(claim)
            run.until, run.retired = max(time, run.since + 1), False
        elif claim.ends:
            # "I used to" says that it once held, but not since when. A confidence of 0 says not even that.
            if run is None and claim.confidence and not any(value_of(fact) == value for fact in stated):
                other = holding.since if single and holding and (holding.until or LATEST) > time else time
                runs.append(latest.setdefault(value, _Run(other - 1, [claim], other)))
        else:
            if run is None or not lasts or (single and holding and run is not holding):
                runs.append(run := _Run(time))
            if is_contested and holding:
                holding.until, holding.retired = max(time, holding.since + 1), True
                run.since = holding.until
            cut = min((fact for fact in rivals(value) if fact.since > time), key=_since, default=None)
            run.claims.append(claim)
            run.confidence = max(run.confidence, claim.confidence)
            run.until, run.retired = (
                cut.since if cut else None,
                bool(cut and single and value_of(cut) != value),
            )
            holding = latest[value] = run
    return [run for run in runs if run.until is None or run.until > run.since]


def _since(fact: FactRecord) -> int:
    return fact.since


def _realise(draft: Draft, record: Claims, runs: list[_Run], guesses: list[FactRecord]) -> set[int]:
    """Gives each run a fact, which is one that had a source of it if possible. Returns loosened things."""
    spare = {fact.seq: fact for fact in guesses}
    owners = {(value_of(fact), s.note, s.start): (fact.seq, s) for fact in guesses for s in fact.sources}
    keys = [
        [(value_of(run.claims[0]), c.note, c.start) for c in run.claims if c.note != NOWHERE] for run in runs
    ]
    notes = {n.seq: n for n in draft.scan(sorted({key[1] for key in chain(*keys) if key not in owners}))}
    for run, its_keys in zip(runs, keys, strict=True):
        claims = [claim for claim in run.claims if claim.note != NOWHERE]
        sources = [
            owners[key][1]
            if key in owners
            else Source(c.note, notes[c.note].id, c.start, notes[c.note].text[c.start : c.end][:MAX_QUOTE])
            for key, c in dict(zip(its_keys, claims, strict=True)).items()
        ]
        owner = next((owners[key][0] for key in its_keys if key in owners and owners[key][0] in spare), None)
        fact = _new(draft, record, claims[0]) if owner is None else spare.pop(owner)
        _cover(draft, fact, run, sources, max(claim.confidence for claim in claims))
    draft.unfounded |= spare.keys()
    return {thing for seq in spare for thing in remove_node(draft, seq)}


def _new(draft: Draft, record: Claims, claim: FactClaim) -> FactRecord:
    fact = draft.add(
        FactRecord,
        time=draft.now,
        label="",
        subject=record.subject,
        relation=record.relation,
        object=claim.object,
        value=claim.value,
        statements=[],
        since=claim.time,
    )
    fact.label = label_of(draft, fact)
    return link_entities(draft, fact)


def _cover(draft: Draft, fact: FactRecord, run: _Run, sources: list[Source], confidence: float) -> None:
    wanted = run.since, run.until, run.retired, sources, confidence
    if (fact.since, fact.until, fact.retired, fact.sources, fact.confidence) == wanted:
        return
    before, after = ({source.note for source in each} for each in (fact.sources, sources))
    for note in sorted(before - after - draft.removed):
        draft.cut(edge_key(fact.seq, EdgeType.DERIVED_FROM, note))
    for note in sorted(after - before):
        draft.link(fact.seq, EdgeType.DERIVED_FROM, note, draft.now)
    fact = draft.edit(fact, draft.now)
    fact.since, fact.until, fact.retired, fact.sources, fact.confidence = wanted
    fact.statements = [Statement(run.since, 0, run.until)]
