"""Pattern matching and joins: exact retrieval of facts over the triple index."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity, FactRecord
from graphmem.core.times import EARLIEST, LATEST, now
from graphmem.core.values import fold
from graphmem.engine.index.name_index import by_number
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.schema import AsOf, EntityId, Literal, Pattern, Term, is_variable
from graphmem.semantic.facts.triple_index import Key, TripleIndex, literal_key

# A join holds its space's lock, so one that explodes is stopped after looking at this many facts.
MAX_STEPS = 2_000_000
# Or after this many look-ups in the index, of which a name that many entities share needs one for each.
MAX_LOOKUPS = 4_000_000

# A variable's name, or the keys that a constant stands for. A wildcard is the key None.
Slot = str | list[Key]
Bound = dict[str, Key]


class Validity:
    """Which facts a read sees: those that have begun by `latest`, and last."""

    def __init__(self, snapshot: Snapshot, asked: AsOf) -> None:
        at = None if asked.at is None else snapshot.micros(asked.at)
        # Without a time, the read is of the latest state, which a simulation may have put in the future.
        self._now = now() if at is None else at
        present = max(self._now, snapshot.header.clock or EARLIEST) if at is None else at
        self.latest = LATEST if at is None else at
        self._earliest = EARLIEST if asked.history else present
        self.sees_retired = asked.history or at is not None

    def lasts(self, since: Any, until: Any) -> Any:
        """For times, or arrays of them. What holds by the real clock lasts, whatever has been observed."""
        return (until > self._earliest) | ((since <= self._now) & (until > self._now))

    def holds(self, fact: FactRecord) -> bool:
        return (
            fact.since <= self.latest
            and (fact.until is None or self.lasts(fact.since, fact.until))
            and (self.sees_retired or not fact.retired)
        )


class Matcher:
    def __init__(self, snapshot: Snapshot, asked: AsOf) -> None:
        self._snapshot = snapshot
        self._table = snapshot.view(TripleIndex)
        self._validity = Validity(snapshot, asked)
        self._steps = self._lookups_made = 0

    def matches(self, pattern: Pattern) -> list[FactRecord]:
        """In the order in which they began to hold."""
        facts = [fact for fact, _ in self._extend(self._slots(pattern), {})]
        return sorted(facts, key=lambda fact: (fact.since, fact.seq))

    def join(self, patterns: Sequence[Pattern]) -> Iterator[Bound]:
        """Each way to bind the variables so that all the patterns match."""
        return self._join([self._slots(pattern) for pattern in patterns], {})

    def _join(self, rest: list[list[Slot]], bound: Bound) -> Iterator[Bound]:
        if not rest:
            yield bound
            return
        # The pattern with the fewest candidates goes first, chosen anew for each binding.
        at = min(range(len(rest)), key=lambda at: self._cost(rest[at], bound)) if len(rest) > 1 else 0
        others = rest[:at] + rest[at + 1 :]
        # Facts that differ only under a wildcard lead to the same rows.
        names, seen = [slot for slot in rest[at] if isinstance(slot, str)], set()
        for _, extended in self._extend(rest[at], bound):
            if (values := tuple(extended[name] for name in names)) not in seen:
                seen.add(values)
                yield from self._join(others, extended)
            if self._steps > MAX_STEPS:
                raise _too_wide(f"looked at more than {MAX_STEPS:,} facts")

    def _cost(self, slots: list[Slot], bound: Bound) -> int:
        return sum(self._table.size(wanted) for wanted in self._lookups(slots, bound))

    def _extend(self, slots: list[Slot], bound: Bound) -> Iterator[tuple[FactRecord, Bound]]:
        table = self._table
        free = [(at, slot) for at, slot in enumerate(slots) if isinstance(slot, str) and slot not in bound]
        for wanted in self._lookups(slots, bound):
            subject, _, target = wanted
            for seq in table.candidates(wanted):
                self._steps += 1
                triple = table.triples[seq]
                if subject not in (None, triple[0]) or target not in (None, triple[2]):
                    continue
                extended = dict(bound)
                agrees = all(extended.setdefault(name, triple[at]) == triple[at] for at, name in free)
                if agrees and self._validity.holds(table.facts[seq]):
                    yield table.facts[seq], extended

    def _lookups(self, slots: list[Slot], bound: Bound) -> Iterator[tuple[Key, Key, Key]]:
        subjects, relations, targets = ([bound.get(s)] if isinstance(s, str) else s for s in slots)
        self._lookups_made += len(subjects) * len(targets)
        if self._lookups_made > MAX_LOOKUPS:
            raise _too_wide(f"needs more than {MAX_LOOKUPS:,} look-ups")
        return product(subjects, relations, targets)

    def _slots(self, pattern: Pattern) -> list[Slot]:
        slots: list[Slot] = []
        for at, term in enumerate(pattern.terms):
            if term is None or is_variable(term):
                slots.append([None] if term in (None, "?") else str(term))
            else:
                slots.append([fold(str(term))] if at == 1 else keys_of(self._snapshot, term))
        return slots


def keys_of(snapshot: Snapshot, term: Term) -> list[Key]:
    """A name stands for every entity that has it."""
    if isinstance(term, str):
        return [entity.seq for entity in snapshot.named(term, Entity)]
    if isinstance(term, EntityId):
        return [entity.seq for entity in snapshot.lookup(by_number(term.entity_id), Entity)]
    return [literal_key(term.text if isinstance(term, Literal) else term)]


def _too_wide(cause: str) -> InvalidInput:
    return InvalidInput(
        f"the query {cause}; join its patterns on shared variables, name more terms, or give a limit"
    )
