"""Working memory: a rolling window of facts in the caller's process, with rules and retrieval."""

import typing
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import connection_of
from graphmem.core.values import MAX_K, fold
from graphmem.semantic.facts.api import Facts, PatternLike, Query
from graphmem.semantic.facts.schema import (
    EntityId,
    Fact,
    Literal,
    NewFact,
    Pattern,
    Term,
    is_variable,
    sentence,
)
from graphmem.semantic.graph.api import Entities

DEFAULT_RETRIEVED = 5

Blend = typing.Literal["append", "replace", "attention"]


class Belief(NamedTuple):
    """A fact in the window. A text literal is wrapped, so its terms can be stated again as they are."""

    subject: str | EntityId
    relation: str
    object: Term
    confidence: float = 1.0


Rule = Callable[[list[Belief]], Iterable[Sequence[Any]] | None]
Gate = Callable[[list[Belief], list[Belief]], bool | Query | None]


@dataclass(frozen=True)
class Thought:
    """What one step concluded, and what it retrieved to do so."""

    new: list[Belief]
    retrieved: list[Belief]
    trigger: typing.Literal["pattern", "confidence", "gate"] | None


class WorkingMemory:
    """A rolling window of facts on which your rules run. It is for one thread at a time.

    A step retrieves from long-term memory if a trigger fires. `patterns`, `min_confidence` and `gate` are the
    triggers, and are tried in that order.

    Args:
        facts: The long-term memory: `mem.facts` of a blocking handle.
        capacity: The most facts in the window, at least 1.
        rules: Functions from a list of `Belief` to (subject, relation, object, confidence) tuples, in which
            the confidence is optional.
        patterns: Fires if a fact matches one; the newest such fact is the cue. A dict maps each pattern to
            its own cue, in which its variables are filled in.
        min_confidence: Fires if a fact's confidence is below it; the least confident is the cue.
        gate: Fires if `gate(window, new_facts)` returns True, which cues by the newest fact, or a cue.
        k: The most facts to retrieve, from 1 to 1,000; by default 5, or 1,000 with a `threshold`.
        threshold: The least cosine between the cue and a retrieved fact; by default any.
        blend: What the rules see after retrieval. "append" is the window and the retrieved facts; "replace"
            cuts that to `capacity`, dropping the oldest; "attention" is as "append", with each retrieved
            confidence multiplied by its share of the attention.

    Raises:
        InvalidInput: `facts` is not `mem.facts`, or `capacity`, `k`, `blend` or a pattern is not valid.
    """

    def __init__(
        self,
        facts: Facts,
        capacity: int = 20,
        *,
        rules: Iterable[Rule] = (),
        patterns: Iterable[PatternLike] | Mapping[Any, PatternLike] = (),
        min_confidence: float = 0.0,
        gate: Gate | None = None,
        k: int | None = None,
        threshold: float | None = None,
        blend: Blend = "append",
    ) -> None:
        if not isinstance(facts, Facts):
            raise InvalidInput(f"WorkingMemory takes mem.facts, not a {type(facts).__name__}")
        if not (isinstance(capacity, int) and capacity >= 1):
            raise InvalidInput(f"capacity must be a whole number of at least 1, not {capacity!r}")
        if k is not None and not (isinstance(k, int) and 1 <= k <= MAX_K):
            raise InvalidInput(f"k must be a whole number from 1 to {MAX_K}, not {k!r}")
        if blend not in typing.get_args(Blend):
            raise InvalidInput(f"blend must be one of {', '.join(typing.get_args(Blend))}, not {blend!r}")
        self.capacity, self.rules = capacity, list(rules)
        self._long_term, self._window = facts, deque[Belief](maxlen=capacity)
        self._entities = Entities(connection_of(facts))
        cues = patterns if isinstance(patterns, Mapping) else dict.fromkeys(map(tuple, patterns))
        self._patterns = [(Pattern._parse(key), cue and Pattern._parse(cue)) for key, cue in cues.items()]
        self._min_confidence, self._gate, self._threshold, self._blend = (
            min_confidence,
            gate,
            threshold,
            blend,
        )
        self._k = k or (DEFAULT_RETRIEVED if threshold is None else MAX_K)

    @property
    def facts(self) -> list[Belief]:
        """The window, oldest first."""
        return list(self._window)

    def add(self, subject: str | EntityId, relation: str, object: Term, confidence: float = 1.0) -> None:
        """Put a fact in the window as its newest, but not in long-term memory.

        It replaces an equal fact. The oldest goes if there is no room.

        Args:
            subject: An entity's name or `EntityId`.
            relation: The relation's name.
            object: An entity, or a literal: a number, a boolean or a `Literal`.
            confidence: From 0 to 1.

        Raises:
            InvalidInput: A term is a variable, the subject is a literal, or `confidence` is out of range.
        """
        self._admit(_belief((subject, relation, object, confidence)))

    def clear(self) -> None:
        """Empty the window. Long-term memory is not changed."""
        self._window.clear()

    def step(self, rules: Iterable[Rule] | None = None) -> Thought:
        """Run the rules; if a trigger fires, retrieve facts and run them again.

        Conclusions go to both long-term memory and the window. Retrieved facts serve this step only. A step
        that fails leaves the window as it was.

        Args:
            rules: The rules for this step, in place of the constructor's.

        Returns:
            The `new` conclusions, the `retrieved` facts, and the `trigger` that fired, or None.

        Raises:
            InvalidInput: A rule gave something that is not a fact, or the gate's cue is not a query.
            Ambiguous: A name in a conclusion belongs to several entities.
            NotFound: An `EntityId` in a conclusion or a cue is unknown.
        """
        rules = self.rules if rules is None else list(rules)
        window = self.facts
        new, retrieved = self._derive(rules, window), []
        trigger, cue = self._triggered(window, new)
        if cue is not None and (retrieved := self._retrieve(cue)):
            context = window + retrieved
            new = self._derive(rules, context[-self.capacity :] if self._blend == "replace" else context)
        # Long-term memory goes first, so that a failed step leaves the window as it was.
        self._long_term.add_many(new)
        for belief in new:
            self._admit(belief)
        return Thought(new, retrieved, trigger)

    def _admit(self, belief: Belief) -> None:
        for known in [known for known in self._window if _key(known) == _key(belief)]:
            self._window.remove(known)
        self._window.append(belief)

    def _derive(self, rules: list[Rule], context: list[Belief]) -> list[Belief]:
        """What the rules conclude that the window lacks, or holds less firmly."""
        best = {_key(belief): belief.confidence for belief in self._window}
        new: dict[Hashable, Belief] = {}
        for rule in rules:
            for belief in map(_belief, rule(list(context)) or ()):
                if belief.confidence > best.get(key := _key(belief), -1.0):
                    best[key], new[key] = belief.confidence, belief
        return list(new.values())

    def _triggered(self, window: list[Belief], new: list[Belief]) -> tuple[Any, Query | None]:
        """The trigger and its cue. A fact is a cue as a text, so that its terms are found in any role."""
        newest_first = (window + new)[::-1]
        for belief in newest_first:
            for pattern, cue in self._patterns:
                if (bound := _unified(pattern, belief)) is not None:
                    return "pattern", [bound.get(term, term) for term in cue.terms] if cue else self._text(
                        belief
                    )
        doubted = min(newest_first, key=lambda belief: belief.confidence, default=None)
        if doubted is not None and doubted.confidence < self._min_confidence:
            return "confidence", self._text(doubted)
        opened = self._gate(list(window), list(new)) if self._gate else None
        if not isinstance(opened, bool | np.bool_ | None):
            return "gate", opened
        return ("gate", self._text(newest_first[0])) if opened and newest_first else (None, None)

    def _text(self, belief: Belief) -> str:
        return sentence(*map(self._word, belief[:3]))

    def _word(self, term: Term) -> object:
        if isinstance(term, EntityId):
            return self._entities.resolve(term.entity_id) or ""
        return term.text if isinstance(term, Literal) else term

    def _retrieve(self, cue: Query) -> list[Belief]:
        """Weakest first, so that the strongest are the last to be cut."""
        held = set(map(_key, self._window))
        found = self._long_term.similar(cue, min(self._k + len(held), MAX_K), threshold=self._threshold)
        facts = [fact for fact in found if _key(_recalled(fact)) not in held][: self._k][::-1]
        weights = np.ones(len(facts))
        if facts and self._blend == "attention":
            # A row has length √d, so q·e/√d is the cosine times the length of q.
            logits = np.linalg.norm(self._long_term.embed(cue)) * np.array([fact.score for fact in facts])
            weights = np.exp(logits - logits.max())
            weights /= weights.sum()
        return [_recalled(fact, weight) for fact, weight in zip(facts, weights.tolist(), strict=True)]


def _belief(given: Any) -> Belief:
    fact = NewFact._parse(given)
    return Belief(fact.subject, fact.relation, fact.object, fact.confidence)


def _recalled(fact: Fact, weight: float = 1.0) -> Belief:
    is_text = fact.object_id is None and isinstance(fact.object, str)
    target = Literal(text=str(fact.object)) if is_text else fact.object
    return Belief(fact.subject, fact.relation, target, fact.confidence * weight)


def _folded(term: Term | None) -> Hashable:
    return fold(term) if isinstance(term, str) else (term, isinstance(term, bool))


def _key(belief: Belief) -> Hashable:
    return tuple(map(_folded, belief[:3]))


def _unified(pattern: Pattern, belief: Belief) -> dict[Term | None, Term] | None:
    """The values of the pattern's variables, or None if the fact doesn't match."""
    bound: dict[Term | None, Term] = {}
    for wanted, term in zip(pattern.terms, belief[:3], strict=True):
        if wanted not in (None, "?"):
            expected = bound.setdefault(wanted, term) if is_variable(wanted) else wanted
            if _folded(expected) != _folded(term):
                return None
    return bound
