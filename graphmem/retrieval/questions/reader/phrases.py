"""Cuts a question into phrases, each with the slots that it could fill: its senses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, islice, product
from typing import Any, NamedTuple

from graphmem.core.records import Entity, Event
from graphmem.core.units import split_name
from graphmem.engine.text.dates import WEEKDAYS
from graphmem.engine.text.periods import UnclearTime, periods_in
from graphmem.engine.text.tokenizer import fold_word, normal, term
from graphmem.episodic.history.kinds import kind_of, table
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.lexicon import Key, Sense, lexicon, senses_of, variants
from graphmem.retrieval.questions.reader.limits import UNITS, numbers_in
from graphmem.retrieval.questions.reader.names import WORD, Names, key_of, words_of

LONGEST_PHRASE, MAX_READINGS = 12, 96
# How many of an event's latest observations its properties are known from.
_SAMPLED = 20
# Slots whose words keep their meaning, though a thing has the same name.
_GRAMMAR = (
    "ask",
    "tense",
    "self",
    "prep",
    "link",
    "relation",
    "negation",
    "quantifier",
    "someone",
    "compare",
    "filler",
)
_LIGHT = {"take", "have", "do"}
_TOKEN = re.compile(r"(?P<word>[^\W_]+)(?P<owns>'s\b|(?<=s)')?|[,;:?!]|\.(?!\w)")


@dataclass(frozen=True, eq=False)
class Phrase:
    """Some words in one sense. A name's value is "entity", "event" or "location"."""

    slot: str
    value: Any
    words: str
    terms: Key = ()
    # What a name may mean, and which of those have it as their whole name.
    things: list[Any] = field(default_factory=list)
    exact: list[Any] = field(default_factory=list)
    # What stands before it: a preposition's value, an article, a comma or the like. And whether it ends in
    # "'s".
    prep: str = ""
    article: str = ""
    pause: bool = False
    owns: bool = False


class Zone(NamedTuple):
    """Stands for a place that is only a state of people."""

    label: str
    id: str
    seq: int = -1
    kind: str = "location"


class _Word(NamedTuple):
    text: str
    term: str
    start: int
    stop: int
    article: str
    pause: bool
    owns: bool


# The ways to read one stretch of words, the likeliest first. Each is one phrase, or several.
Choices = list[list[Phrase]]


def choices_in(scene: Scene, text: str) -> list[Choices]:
    """Cuts the text into its longest phrases. A word that nothing explains fills the slot "unknown"."""
    return list(_Cutter(scene, text).between(0, None))


def readings(choices: list[Choices]) -> Iterator[list[Phrase]]:
    """Yields the ways to read a question, those that depart least from the likeliest senses first."""
    every = islice(product(*(range(len(each)) for each in choices)), 40 * MAX_READINGS)
    for picks in sorted(every, key=sum)[:MAX_READINGS]:
        yield [phrase for each, pick in zip(choices, picks, strict=True) for phrase in each[pick]]


class _Cutter:
    def __init__(self, scene: Scene, text: str) -> None:
        self._scene, self._names = scene, scene.snapshot.view(Names)
        text = " ".join(normal(text).replace("’", "'").split())
        text = WORD.sub(lambda word: self._respelt(word[0]), text).lower()
        text = re.sub(r"^ok(ay)?\b", "", text).lstrip(", ")
        self._text = text = lexicon().idioms.sub(self._meaning, text)
        self._words = list(_words_in(text))
        self._streams = {
            key_of(name): name for name in islice(scene.snapshot.index.streams, 500) if name != "default"
        }
        self._properties: dict[Key, str] = {}
        self._traits: dict[Key, dict[str, str]] = {}
        try:
            periods = periods_in(text, scene.snapshot.when(scene.now), scene.snapshot.zone)
        except UnclearTime as error:
            raise Declined(str(error)) from None
        # By its first word, each period or number with the position after its last word.
        self._figures: dict[int, list[tuple[int, str, Any]]] = {}
        numbers = [
            n for n in numbers_in(text) if not any(p.start <= n[0] and n[1] <= p.stop for p in periods)
        ]
        for start, stop, slot, value in [*((p.start, p.stop, "period", p) for p in periods), *numbers]:
            own = [at for at, word in enumerate(self._words) if word.start < stop and word.stop > start]
            self._figures.setdefault(own[0] if own else -1, []).append(
                (own[-1] + 1 if own else 0, slot, value)
            )
        self._things = {
            (at, beyond): found
            for at in range(len(self._words))
            for beyond in range(at + 1, min(at + LONGEST_PHRASE, len(self._words)) + 1)
            if (found := self._named(at, beyond))
        }

    def between(self, at: int, limit: int | None) -> Iterator[Choices]:
        limit = len(self._words) if limit is None else limit
        while at < limit:
            ends = sorted(
                {*range(at + 1, at + LONGEST_PHRASE), *(end for end, _, _ in self._figures.get(at, ()))}
            )
            found = (
                (end, self._senses(at, end))
                for end in ends[::-1]
                if end <= limit and not self._splits_figure(at, end)
            )
            beyond, senses = next((each for each in found if each[1]), (at + 1, []))
            senses = senses or [self._phrase(at, beyond, "unknown", None)]
            choices = [[sense] for sense in senses]
            if beyond > at + 1 and (
                senses[0].value == "event"
                or senses[0].slot in ("state", "verb", "light")
                or (self._words[beyond - 1].text,) in self._names.states
            ):
                # "Front door opened" may be an event's name, or a thing and its state.
                parts = list(self.between(at, beyond - 1)) + list(self.between(beyond - 1, beyond))
                choices += [list(chain(*each)) for each in islice(product(*parts), 4)]
            yield choices
            at = beyond

    def _senses(self, at: int, beyond: int) -> list[Phrase]:
        words, terms = self._keys(at, beyond)
        if any(word.pause for word in self._words[at + 1 : beyond]):
            listed = [(slot, value) for end, slot, value in self._figures.get(at, ()) if end == beyond]
            return [self._phrase(at, beyond, *sense) for sense in listed] + self._things.get(
                (at, beyond), []
            )[:1]
        known, named = senses_of(words, terms), self._things.get((at, beyond), [])
        grammar = [sense for sense in known if sense[0] in _GRAMMAR]
        figures = [(slot, value) for end, slot, value in self._figures.get(at, ()) if end == beyond]
        # "An hour" is a length, whatever else "hour" may be.
        known = [] if self._words[at].article and any(slot == "limit" for slot, _ in figures) else known
        key = words if words in self._names.states or any(slot == "noun" for slot, _ in known) else terms
        states = [("state", spellings) for spellings in [self._names.states.get(key)] if spellings]
        own = [
            (slot, found[terms])
            for slot, found in (("stream", self._streams), ("property", self._properties))
            if terms in found
        ]
        traits = [("trait", self._traits[terms])] if terms in self._traits else []
        measures = [
            *_measures().get(words, ()),
            *([("unit", UNITS[words[0]])] if words[1:] == () and words[0] in UNITS else ()),
        ]
        parts = (
            [("part", None)]
            if not (known or figures)
            and len(terms) == 1
            and any(k in self._names.parts for k in (terms, *variants(terms)))
            else []
        )
        if words == ("on",) and not self._is_before_noun(beyond):
            grammar = grammar[:0] if states else grammar
        if self._words[at].article in ("a", "an") and words in (("day",), ("week",), ("month",), ("year",)):
            known = [*known, ("per", words[0])]
        if words == ("last",) and self._text.startswith("how long"):
            known = [*known, ("light", "spend")][:: -1 if self._text.startswith("how long do") else 1]
        first = [*grammar, *figures, *own]
        last = [*states, *(sense for sense in known if sense[0] not in _GRAMMAR), *measures, *traits, *parts]
        sure, unsure = (
            [p for p in named if bool(p.exact or not last[: -len(parts) or None]) is is_sure]
            for is_sure in (True, False)
        )
        phrases = [[self._phrase(at, beyond, *sense) for sense in senses] for senses in (first, last)]
        stated, rest = phrases[1][: len(states)], phrases[1][len(states) :]
        # "Room" alone is any room, and not the living room.
        if any(p.slot == "noun" and p.value in ("place", "thing", "person") for p in rest):
            # But "appliances" are those of that category, if there is one.
            categories = ({key_of(getattr(t, "category", "") or "") for t in p.things} for p in unsure)
            unsure = [p for p, own in zip(unsure, categories, strict=True) if own == {terms} != {("person",)}]
        # "How much power" asks for a quantity, though sensors are named by it.
        unsure *= not (measures and at and self._words[at - 1].text == "much")
        # Nor is "take" alone the taking of a shower.
        is_light = len(words) == 1 and any(p.slot == "light" or p.value == "use" for p in rest)
        unsure = [phrase for phrase in unsure if not (is_light and phrase.value == "event")]
        # After a thing that has that state, "open" is no event.
        before = [t.seq for (_, end), own in self._things.items() if end == at for p in own for t in p.things]
        is_said_of = states and not words[-1].endswith("ed") and states[0][1].keys() & set(before)
        return [*phrases[0], *(stated + sure if is_said_of else sure + stated), *unsure, *rest]

    def _named(self, at: int, beyond: int) -> list[Phrase]:
        """Returns a phrase for each type of thing that the words may name, the likeliest first."""
        (words, terms), snapshot = self._keys(at, beyond), self._scene.snapshot
        slots = [
            {slot for slot, _ in senses_of((word,), (own,))} for word, own in zip(words, terms, strict=True)
        ]
        is_plain = not any(each.intersection((*_GRAMMAR, "pick", "manner")) for each in slots)
        is_plain &= (
            len(words) == 1
            or not (slots[0] | slots[-1]).intersection(("verb", "light"))
            or words[0] == "switch"
        )
        is_plain &= (
            len(words) == 1 or words[-1:] not in self._names.states or words[-1:] == terms[-1:] != ("open",)
        )
        tiers, found = self._names.meant(snapshot, words, terms, is_plain=is_plain), []
        if at and self._words[at - 1].text == "to":
            # "To work" is the way there, if that is an event too.
            ways = [
                seq
                for way in ("leave for", "go to")
                for seq in self._names.whole.get(key_of(way) + terms, ())
            ]
            tiers = [(ways, []), *tiers] if ways else tiers
        for kind in ("entity", "event", "location"):
            for rank, tier in enumerate(tiers):
                exact, described = (
                    [t for t in snapshot.nodes(sorted(set(seqs))) if t.kind == kind] for seqs in tier
                )
                # "Lock the door" describes no door lock.
                described *= kind == "event" or not any(word.article for word in self._words[at + 1 : beyond])
                # Whoever lives somewhere is a resident, but "Ana lives" describes nobody.
                described = [t for t in described if not (rank and kind == "entity" and kind_of(t).zones)]
                if kind == "location" and not exact and not rank:
                    exact = [Zone(zone, zone) for zone in list(self._names.zones.get(terms, {}).values())[:1]]
                if things := exact + [thing for thing in described if thing not in exact]:
                    phrase = replace(self._phrase(at, beyond, "name", kind), things=things, exact=exact)
                    is_placed = (
                        kind == "location" and at and self._words[at - 1].text in ("at", "in", "to", "from")
                    )
                    found.append((not is_placed, rank, not exact, phrase))
                    self._learn_properties(things)
                    break
        found.sort(key=lambda each: each[:3])
        # What has the name itself rules out what is only described by it, but "shower" is also "take a
        # shower".
        return [
            phrase
            for *_, phrase in found
            if phrase.exact
            or not found[0][-1].exact
            or all(set(key_of(t.label)) - set(terms) <= _LIGHT for t in phrase.things)
        ]

    def _learn_properties(self, things: list[Any]) -> None:
        for thing in things[:_SAMPLED]:
            names = list(thing.properties) if isinstance(thing, Entity) else []
            if isinstance(thing, Event):
                steps = self._scene.steps.steps(
                    self._scene.of(self._scene.steps.event(thing.seq)).steps[-_SAMPLED:]
                )
                pairs = [pair for step in steps for pair in (step.properties or {}).items()]
                names = [name for name, _ in pairs]
                self._traits |= {
                    key_of(v): {"name": n, "equals": v}
                    for n, v in pairs
                    if isinstance(v, str) and 0 < len(v) < 40
                }
            for name in dict.fromkeys(names):
                key = key_of(split_name(name)[0])
                self._properties |= dict.fromkeys(variants(key), name) | {key: name}

    def _splits_figure(self, at: int, beyond: int) -> bool:
        figures = (each for first in range(at + 1, beyond) for each in self._figures.get(first, ()))
        return any(slot in ("period", "limit") and end > beyond for end, slot, _ in figures)

    def _is_before_noun(self, at: int) -> bool:
        """True if "on" can be a preposition here, as before "Monday" or "the shelf" but not "yesterday"."""
        if at == len(self._words) or self._words[at].pause:
            return False
        word = self._words[at]
        if any(slot == "period" for _, slot, _ in self._figures.get(at, ())):
            return word.text.startswith((*WEEKDAYS, "week")) or (
                not self._figures[at][0][2].is_relative
                and self._figures[at][0][2].is_dated
                and not self._figures[at][0][2].is_limit
            )
        return bool(word.article) or not any(
            slot in (*_GRAMMAR[1:6], "manner") for slot, _ in lexicon().senses.get((word.text,), ())
        )

    def _keys(self, at: int, beyond: int) -> tuple[Key, Key]:
        own = self._words[at:beyond]
        return tuple(word.text for word in own), tuple(word.term for word in own)

    def _phrase(self, at: int, beyond: int, slot: str, value: Any) -> Phrase:
        first, last = self._words[at], self._words[beyond - 1]
        words, terms = self._text[first.start : last.stop], self._keys(at, beyond)[1]
        return Phrase(slot, value, words, terms, article=first.article, pause=first.pause, owns=last.owns)

    def _meaning(self, idiom: re.Match[str]) -> str:
        """Returns what an idiom means. Of several meanings, that is the first whose name the space has."""
        if key_of(idiom[0]) in self._names.whole and "'" not in idiom[0]:
            return idiom[0]
        meanings = lexicon().means[idiom[0]].split(" | ")
        for meaning in meanings:
            key = key_of(re.sub(r"^(start|stop|go|in|arrive at) ", "", meaning))
            if any(each in self._names.whole or each in self._names.zones for each in (key, *variants(key))):
                return meaning
        return meanings[-1]

    def _respelt(self, word: str) -> str:
        """Splits "ToiletFlush", and mends a name or weekday with a letter dropped, doubled or swapped."""
        folded, words = word.lower(), words_of(word)
        key = (term(folded),)
        if (
            len(words) > 1
            or len(word) < 5
            or key in self._names.parts
            or key in self._names.whole
            or key in lexicon().synonyms
        ):
            return " ".join(words) if len(words) > 1 and key not in self._names.parts else word
        if (
            senses_of((folded,), key)
            or key in self._names.states
            or (folded,) in _measures()
            or len(word) > 20
        ):
            return word
        slips = {
            folded[:at] + folded[at + 1] + folded[at] + folded[at + 2 :] for at in range(1, len(word) - 1)
        }
        slips |= {
            folded[:at] + folded[at + 1 :] for at in range(1, len(word)) if folded[at] == folded[at - 1]
        }
        if len(word) > 5:
            slips |= {folded[:at] + letter + folded[at:] for at in range(1, len(word)) for letter in "aeiou"}
        # A "delivery" is what happens when somebody delivers.
        verb = re.sub(r"(y|ies|(?:ment|age|al|ance|ation)s?)$", "", folded)
        if any(
            thing.kind == "event"
            for thing in self._scene.snapshot.nodes(self._names.parts.get((term(verb),), ()))
        ):
            return verb + "s" * folded.endswith("s")
        meant = {slip for slip in slips if slip in WEEKDAYS or (term(slip),) in self._names.parts}
        return min(meant) if len({term(slip) for slip in meant}) == 1 else word


def _words_in(text: str) -> Iterator[_Word]:
    article, pause, tokens = "", False, list(_TOKEN.finditer(text))
    for token, following in zip(tokens, [*tokens[1:], None], strict=True) if tokens else ():
        if token["word"] is None:
            pause = True
        elif token["word"] in lexicon().lists["articles"] and following and following["word"]:
            article = token["word"]
        else:
            word = fold_word(token["word"])
            yield _Word(
                word,
                term(lexicon().forms.get(word, word)),
                *token.span("word"),
                article,
                pause,
                bool(token["owns"]),
            )
            article, pause = "", False


@cache
def _measures() -> dict[Key, list[Sense]]:
    """Returns the senses of the names and adjectives of quantities.

    An adjective's are (names, way, degree).
    """
    found: dict[Key, dict[tuple[str, str, str], list[str]]] = {}
    for quantity in table().quantities.values():
        for name in quantity.names:
            found.setdefault(tuple(words_of(name)), {}).setdefault(("quantity", "", ""), []).append(
                quantity.key
            )
        for way, word in [*product(["most"], quantity.much), *product(["least"], quantity.little)]:
            stem = re.sub(r"(?<=[^aeiou][aeiou])([tm])$", r"\1\1", word).removesuffix("e").replace("y", "i")
            stem = "farth" if word == "far" else stem
            for degree, form in (("plain", word), ("more", f"{stem}er"), ("most", f"{stem}est")):
                found.setdefault((form,), {}).setdefault(("adjective", way, degree), []).append(quantity.key)
    for way, word in (("most", "high"), ("least", "low")):
        found[word,] = {("adjective", way, "plain"): []}
    return {
        words: [(slot, (keys, *how)) for (slot, *how), keys in senses.items()]
        for words, senses in found.items()
    }
