"""Valid time: when facts held, which follows from their statements, whatever order those arrived in.

A timeline is all that was said of one subject and a single-valued relation, or else of one whole
proposition. Each unbroken run of one value in it is a fact, which the next run retires. What an
extractor has guessed is no part of it (`guesses.py`).
"""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from graphmem.core.kinds import EdgeType
from graphmem.core.records import NOWHERE, FactRecord, SingleValued, Statement
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.schema import sentence
from graphmem.semantic.facts.triple_index import Key, Triple, TripleIndex, rank_of, triple_of

# Past this many repeats of one fact, every other is dropped, so that a repeat stays cheap.
MAX_STATEMENTS = 512
# These relations have one value at a time unless they are declared not to.
SINGLE_BY_DEFAULT = frozenset({"lives_in"})


@dataclass
class _Said:
    statement: Statement
    # A stored fact, or one that is only proposed, whose seq is NOWHERE.
    fact: FactRecord


def declaration_id(relation_key: object) -> str:
    return hashlib.blake2b(str(relation_key).encode(), digest_size=12).hexdigest()


def declared(snapshot: Snapshot, relation_key: object, *, default: bool) -> bool:
    """Returns whether a relation has been declared single-valued, or `default` if it hasn't been declared."""
    found = snapshot.records(SingleValued, [declaration_id(relation_key)])
    return all(record.holds for record in found.values()) if found else default


def label_of(snapshot: Snapshot, fact: FactRecord) -> str:
    target = fact.value if fact.object == NOWHERE else snapshot.label(fact.object)
    return sentence(snapshot.label(fact.subject), fact.relation, target)


class FactHistory:
    """The timelines of one draft, with its own edits laid over those that are committed."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._table = draft.view(TripleIndex)
        self._open: dict[Triple, list[int]] = {}
        # Fact id -> the id of the fact that it has become part of.
        self.successors: dict[str, str] = {}
        self._single: dict[Key, bool] = {}

    def key(self, fact: FactRecord) -> Triple:
        subject, relation, target = triple_of(fact)
        if relation not in self._single:
            self._single[relation] = declared(self._draft, relation, default=relation in SINGLE_BY_DEFAULT)
        return subject, relation, None if self._single[relation] else target

    def fact(self, seq: int) -> FactRecord:
        return self._draft.written.get(seq) or self._table.facts[seq]

    def state(self, fact: FactRecord, statement: Statement) -> FactRecord:
        """Slot one statement in. Only its neighbours can change. Returns the fact that it is part of."""
        seqs = self._seqs(self.key(fact))
        first = max(bisect_left(seqs, statement.since, key=self._since) - 1, 0)
        beyond = bisect_right(seqs, statement.since, key=self._since) + 1
        near = [self.fact(seq) for seq in seqs[first:beyond]]
        said = _statements(near)
        spoken = [item for item in said if item.statement.since <= statement.since]
        for item in spoken:
            if item.statement.since == statement.since and triple_of(item.fact) == triple_of(fact):
                if item is spoken[-1] and item.statement.until == statement.until:
                    return item.fact
                # It replaces what was said for the same instant, so that a resend adds no history.
                said.remove(item)
                fact = item.fact
        following = self._since(seqs[beyond]) if beyond < len(seqs) else None
        facts = self._settle([*said, _Said(statement, fact)], following)
        seqs[first:beyond] = [settled.seq for settled in facts]
        return next(
            self.fact(settled.seq) for settled in reversed(facts) if rank_of(settled) <= _rank(statement)
        )

    def rebuild(self, seqs: Iterable[int]) -> None:
        """Work out anew the timelines that these facts make up. All of each must be among them."""
        lines: dict[Triple, list[FactRecord]] = {}
        for seq in sorted(set(seqs) - self._draft.removed):
            if not (fact := self.fact(seq)).sources:
                lines.setdefault(self.key(fact), []).append(fact)
        for key, facts in lines.items():
            self._open[key] = [fact.seq for fact in self._settle(_statements(facts), None)]

    def _since(self, seq: int) -> int:
        return self.fact(seq).since

    def _seqs(self, key: Triple) -> list[int]:
        if key not in self._open:
            table = self._table
            stated = (seq for seq in table.candidates(key) if not table.facts[seq].sources)
            if key[2] is None:
                self._open[key] = list(stated)
                # Several values hold at once if they were stored before the relation had this default.
                if not all(self.fact(seq).retired for seq in self._open[key][:-1]):
                    self.rebuild(self._open[key])
            else:
                same = (seq for seq in stated if table.triples[seq] == key)
                self._open[key] = sorted(same, key=lambda seq: rank_of(table.facts[seq]))
        return self._open[key]

    def _settle(self, said: list[_Said], following: int | None) -> list[FactRecord]:
        """Make one fact of each run. `following` is when the timeline's next fact begins."""
        runs = _runs(sorted(said, key=lambda item: _rank(item.statement)))
        spare = {item.fact.seq: item.fact for item in said if item.fact.seq != NOWHERE}
        facts = []
        for run, end in zip(runs, [*(run[0].statement.since for run in runs[1:]), following], strict=True):
            owner = next((item.fact.seq for item in run if item.fact.seq in spare), None)
            fact = self._copy(run[0].fact) if owner is None else spare.pop(owner)
            facts.append(self._cover(fact, run, end))
        for run, fact in zip(runs, facts, strict=True):
            for item in run:
                if joined := spare.pop(item.fact.seq, None):
                    self._join(fact, joined)
        return facts

    def _cover(self, fact: FactRecord, run: list[_Said], end: int | None) -> FactRecord:
        statements = _thinned([item.statement for item in run])
        until = min((time for time in (statements[-1].until, end) if time is not None), default=None)
        if (fact.statements, fact.until, fact.retired) != (statements, until, end is not None):
            fact = self._draft.edit(fact, self._draft.now)
            fact.statements, fact.since = statements, statements[0].since
            fact.until, fact.retired = until, end is not None
        return fact

    def _join(self, fact: FactRecord, other: FactRecord) -> None:
        fact = self._draft.edit(fact, self._draft.now)
        fact.confidence = max(fact.confidence, other.confidence)
        fact.properties = other.properties | fact.properties
        fact.created_at = min(fact.created_at, other.created_at)
        self.successors[other.id] = fact.id
        self._draft.remove(other.seq)

    def _copy(self, like: FactRecord) -> FactRecord:
        draft = self._draft
        fact = draft.add(
            FactRecord,
            time=like.created_at,
            label=label_of(draft, like),
            subject=like.subject,
            relation=like.relation,
            object=like.object,
            value=like.value,
            confidence=like.confidence,
            properties=dict(like.properties),
            vector=like.vector,
            embedding=like.embedding,
            statements=[],
            since=like.since,
        )
        return link_entities(draft, fact)


def link_entities(draft: Draft, fact: FactRecord) -> FactRecord:
    """Joins a new fact to its subject, and to its object unless that is a literal."""
    draft.link(fact.seq, EdgeType.SUBJECT, fact.subject, draft.now)
    if fact.object != NOWHERE:
        draft.link(fact.seq, EdgeType.OBJECT, fact.object, draft.now)
    return fact


def _rank(statement: Statement) -> tuple[int, int]:
    return statement.since, statement.order


def _statements(facts: list[FactRecord]) -> list[_Said]:
    return [_Said(statement, fact) for fact in facts for statement in fact.statements]


def _runs(said: list[_Said]) -> list[list[_Said]]:
    runs: list[list[_Said]] = []
    for item in said:
        if runs and _continues(runs[-1][-1], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _continues(earlier: _Said, later: _Said) -> bool:
    end = earlier.statement.until
    same = earlier.fact is later.fact or triple_of(earlier.fact) == triple_of(later.fact)
    return same and (end is None or end >= later.statement.since)


def _thinned(statements: list[Statement]) -> list[Statement]:
    """The first and the last stay, and any that follows one with an end, or the run would break."""
    if len(statements) <= MAX_STATEMENTS:
        return statements
    last = len(statements) - 1
    return [
        statement
        for at, statement in enumerate(statements)
        if at % 2 == 0 or at == last or statements[at - 1].until is not None
    ]
