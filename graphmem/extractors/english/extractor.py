"""The spaCy extractor: it parses each text, decides whom each clause is about, and dates what it says."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from typing import Any

import spacy
from spacy.tokens import Doc, Span, Token

from graphmem.core.errors import InvalidInput
from graphmem.core.values import MAX_ITEMS, fold_name
from graphmem.engine.text.dates import dates_in
from graphmem.extractors.english import lexicon as words
from graphmem.extractors.english.endings import denials, ended_relations
from graphmem.extractors.english.mood import (
    auxiliaries,
    children,
    clause_of,
    is_past,
    is_real,
    lemma,
    subjects,
    told_part,
)
from graphmem.extractors.english.object_types import typed
from graphmem.extractors.english.open_relations import asides_of, details_of
from graphmem.extractors.english.parsing import parse
from graphmem.extractors.english.phrases import following, is_name, joined, names_in, phrase
from graphmem.extractors.english.places import is_region
from graphmem.extractors.english.possessives import equals, of_mine, opinions
from graphmem.extractors.english.rules import Said, possession, said_by
from graphmem.extractors.english.voice import in_other_voices
from graphmem.extractors.protocol import Extraction, FoundEntity, FoundFact, Utterance, is_program
from graphmem.extractors.relations import ACTIONS, CANONICAL, REGION, SINGLE_VALUED

MODEL = "en_core_web_sm"
READ_CHARACTERS = 20_000
LONGEST_NAME = 100
_BETWEEN = ("really", "also", "just", "no", "longer", "do", "not", "n't", "n’t")
_NO_ENTITIES = ACTIONS | {"is", "has", "has_family", "has_home", "is_called", "wants"}


class SpacyExtractor:
    def __init__(self) -> None:
        try:
            self._nlp = spacy.load(MODEL)
        except OSError:
            raise InvalidInput(
                f'extractor="spacy" needs its model: run python -m spacy download {MODEL}'
            ) from None
        # A pipeline adds to its vocabulary as it reads.
        self._lock = threading.Lock()

    def extract(self, texts: Sequence[Utterance]) -> Iterable[Extraction]:
        with self._lock:
            docs = parse(
                self._nlp, ("" if is_program(said) else said.text[:READ_CHARACTERS] for said in texts)
            )
            return [_Reading(doc, said).extraction() for doc, said in zip(docs, texts, strict=True)]


class _Reading:
    """Of one text."""

    def __init__(self, doc: Doc, said: Utterance) -> None:
        self._doc, self._said = doc, said
        self._known = {fold_name(name) for name in said.names}
        self._entities = {
            _text(span): REGION if category == "place" and is_region(span.text) else category
            for span, category in names_in(doc)
            if _is_usable(span)
        }
        self._facts: dict[tuple[str, str, str, bool], FoundFact] = {}

    def extraction(self) -> Extraction:
        quoted = in_other_voices(self._doc)
        for sentence in self._doc.sents:
            for at in told_part(sentence):
                if at not in quoted:
                    self._read(self._doc[at], sentence)
        entities = [FoundEntity(name=name, category=category) for name, category in self._entities.items()]
        return Extraction(entities=entities[:MAX_ITEMS], facts=list(self._facts.values())[:MAX_ITEMS])

    def _read(self, word: Token, sentence: Span) -> None:
        if (
            (word.pos_ in ("VERB", "AUX") or _is_mistagged(word))
            and (word.dep_ not in ("aux", "auxpass", "xcomp", "amod") or _is_mistagged(word))
            and not (word.dep_ == "conj" and not list(word.children))
            and is_real(word)
        ):
            for subject, is_speaker in self._subjects(word):
                told = list(said_by(word))
                for said in [*told, *((*details_of(word, told), *asides_of(word)) if is_speaker else ())]:
                    # A name before any verb may be a product's or a team's, so less is believed of it.
                    if is_speaker or (said.relation in CANONICAL and said.relation != "is"):
                        self._add(subject, said, sentence, word)
                for said in denials(word, told):
                    self._add(subject, said, sentence, word, denied=True)
                for relation in ended_relations(word):
                    self._keep(subject, relation, None, sentence, time=self._date(word), ended=True)
            for said in opinions(word) if self._said.speaker else ():
                self._add(str(self._said.speaker), said, sentence)
        elif word.lower_ in ("mine", "mines") and self._said.speaker and self._follows_a_favourite(sentence):
            for thing in filter(None, equals(word) if word.lower_ == "mine" else [following(word)]):
                self._add(self._said.speaker, Said("likes", thing), sentence)
        elif word.lower_ == "in" and word.i and word.nbor(-1).lower_ == "here" and self._said.speaker:
            for place in (noun for noun in children(word, "pobj") if is_name(noun)):
                self._add(self._said.speaker, Said("is_in", phrase(place)), sentence)
        elif word.dep_ == "poss" and word.lower_ in ("my", "our") and self._said.speaker:
            for said in of_mine(word.head):
                self._add(self._said.speaker, said, sentence)

    def _follows_a_favourite(self, sentence: Span) -> bool:
        """As in "What is your favourite film? Mine is Alien"."""
        return any(
            lemma(word) in words.FAVOURITE for word in self._doc[max(sentence.start - 5, 0) : sentence.start]
        )

    def _subjects(self, verb: Token) -> Iterator[tuple[str, bool]]:
        speaker, given = self._said.speaker, subjects(verb)
        if not given and speaker and (_drops_its_subject(verb) or _is_mistagged(verb)):
            yield speaker, True
        for word in (each for first in given[-1:] for each in joined(first)):
            if word.lower_ in ("i", "we", "im") or (word.lower_ == "me" and len(joined(given[-1])) > 1):
                yield from [(speaker, True)] if speaker else ()
            elif name := self._person(word):
                yield name, False

    def _person(self, word: Token) -> str | None:
        """A name; "my sister", with her name or as the speaker's; or "she", where only one is meant."""
        if word.lower_ in ("he", "she"):
            earlier = [
                each
                for each in self._doc[: word.i]
                if each.dep_ != "compound" and (each.ent_type_ == "PERSON" or lemma(each) in words.BEINGS)
            ]
            people = {self._person(each) for each in earlier if each.dep_ != "npadvmod"}
            is_told_of = any(each.dep_ in ("nsubj", "nsubjpass") for each in earlier)
            return people.pop() if len(people) == 1 and is_told_of else None
        is_mine = any(each.lower_ in ("my", "our") for each in children(word, "poss"))
        if is_mine and (found := list(possession(word, phrase(word)))):
            if found[-1].relation in words.KIN.values() or (
                len(found) > 1 and found[-1].relation == "has_pet"
            ):
                return _text(found[-1].object)
            is_one = lemma(word) in words.KIN.keys() - {"friend", "family"} and word.tag_ == "NN"
            return f"{self._said.speaker}'s {word.lower_}" if is_one and self._said.speaker else None
        name = _text(span := phrase(word))
        is_named = word.text[0].isupper() and word.pos_ == "PROPN" and not children(word, "det", "poss")
        is_known = fold_name(name) in self._known and is_name(word)
        return name if (is_named or is_known) and _is_usable(span) else None

    def _date(self, verb: Token) -> datetime | None:
        """The first day of the one date that the clause gives for what is past."""
        clause = " ".join(word.text for word in clause_of(verb))
        is_perfect = any(lemma(aux) in ("have", "'ve") for aux in auxiliaries(verb))
        if not (is_past(verb) or is_perfect or "since" in clause):
            return None
        today = self._said.time.date()
        dates = dates_in(clause, today)
        return (
            datetime.combine(dates[0].first, time()) if len(dates) == 1 and dates[0].first < today else None
        )

    def _add(
        self, subject: str, said: Said, sentence: Span, verb: Token | None = None, *, denied: bool = False
    ) -> None:
        if not _is_usable(said.object):
            return
        when, target = None if verb is None else self._date(verb), _text(said.object)
        relation, confidence = typed(said, verb, is_dated=when is not None)
        if denied:
            self._keep(subject, relation, target, sentence, denied=True)
            return
        said = said._replace(relation=relation)
        if relation in CANONICAL and relation not in _NO_ENTITIES:
            self._entities.setdefault(target, None)
        if said.relation == "lives_in" and is_region(target):
            self._entities[target] = REGION
        elif said.relation in ("lives_in", "works_at") and target[0].isupper():
            self._entities[target] = "place" if said.relation == "lives_in" else "organisation"
        # "I lived there in 2019" doesn't say when it ended.
        is_dated = not (
            said.ended
            and said.relation in SINGLE_VALUED
            and lemma(said.object.root.head.head) in ("live", "work")
        )
        when = when if is_dated else None
        self._keep(subject, relation, target, sentence, confidence=confidence, time=when, ended=said.ended)

    def _keep(self, subject: str, relation: str, target: str | None, sentence: Span, **fields: Any) -> None:
        if len(relation) <= LONGEST_NAME and len(subject) <= 2 * LONGEST_NAME:
            start, end = sentence.start_char, sentence.end_char
            fact = FoundFact(
                subject=subject, relation=relation, object=target, start=start, end=end, **fields
            )
            self._facts.setdefault(
                (subject, relation, fold_name(target or ""), fact.ended or fact.denied), fact
            )


def _is_mistagged(word: Token) -> bool:
    """ "Like" and "love" are taken for other parts of speech, but only a verb follows "I"."""
    if lemma(word) not in words.LIKING:
        return False
    before = [each.lower_ for each in word.doc[max(word.i - 4, 0) : word.i] if each.lower_ not in _BETWEEN]
    is_ours = any(each.lower_ == "me" and len(joined(each)) > 1 for each in children(word, "nsubj"))
    return before[-1:] == ["i"] or is_ours


def _drops_its_subject(verb: Token) -> bool:
    """As in "Just moved to Leeds" and "Love hiking". A bare verb is otherwise a command."""
    opens = verb.dep_ == "ROOT" and all(
        word.pos_ in ("ADV", "INTJ", "PUNCT") or word.lower_ in ("am", "been") for word in verb.lefts
    )
    is_under_way = verb.tag_ == "VBG" and bool(children(verb, "dobj", "xcomp"))
    has_been = any(word.lower_ == "been" for word in verb.lefts)
    return opens and (verb.tag_ == "VBD" or is_under_way or has_been or lemma(verb) in ("love", "hate"))


def _text(span: Span) -> str:
    return " ".join(span.text.split())


def _is_usable(span: Span) -> bool:
    text = _text(span)
    return (
        1 < len(text) <= LONGEST_NAME
        and text.isprintable()
        and any(map(str.isalpha, text))
        and not text.startswith("?")
    )
