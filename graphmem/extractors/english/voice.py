"""Finds the parts of a text in which "I" is not the speaker: quotations, texts handed over, and fiction."""

import re
from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

from graphmem.extractors.english import lexicon as words
from graphmem.extractors.english.mood import children, lemma, subjects

_QUOTED = re.compile(
    r"""```.*?(?:```|\Z) | ^[ \t]*>[^\n]* | (?<!\d)"[^"]*(?:"|\Z) | [“„][^“”]*(?:[“”]|\Z) | «[^»]*(?:»|\Z)
    | ^Dear[ ][^\n,]{1,40},.*
    | (?<!\w)['‘](?=I\b|My\b|We\b)(?:[^'‘’\n]|(?<=\w)['’](?=\w))*['’]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_RETRACTION = re.compile(r"\W*(?:(?:just|only|I['’]?m) )*(?:kidding|joking|jk)\W*", re.IGNORECASE)
_REASONS = ("because", "since", "as")


def in_other_voices(doc: Doc) -> set[int]:
    """Returns the places of the tokens that the speaker doesn't put forward as true of themselves."""
    quoted = (doc.char_span(*found.span(), alignment_mode="expand") for found in _QUOTED.finditer(doc.text))
    others = {word.i for span in quoted if span for word in span}
    for sentence in doc.sents:
        if sentence.start and _RETRACTION.fullmatch(sentence.text):
            others.update(word.i for word in doc[sentence.start - 1].sent)
        if sentence[0].i not in others:
            for span in (*_handed_over(sentence), *_made_up(sentence), *_pointed_at(sentence)):
                others.update(range(span.start, span.end))
    return others


def _handed_over(sentence: Span) -> Iterator[Span]:
    """Yields what a colon introduces, unless that is the speaker's own, as after "Update:"."""
    doc = sentence.doc
    for colon in (word for word in sentence[1:] if word.text == ":" and word.i + 1 < len(doc)):
        lead = doc[sentence.start : colon.i]
        lemmas = set(map(lemma, lead))
        is_own = bool(lemmas & words.ANNOUNCEMENTS) or lead[0].lower_ == "i" or lead.text.endswith("about me")
        if (colon.whitespace_ or colon.nbor().is_space) and not (
            is_own and lemmas.isdisjoint(words.RELAYING)
        ):
            # A text that starts on a line of its own may have many paragraphs.
            breaks = (word.i for word in doc[colon.i + 2 :] if word.text.count("\n") > 1)
            yield doc[colon.i : len(doc) if "\n" in colon.nbor().text else next(breaks, len(doc))]
            return


def _pointed_at(sentence: Span) -> Iterator[Span]:
    """Yields the sentence after "Is this sentence right?", and all that follows a request for fiction."""
    rest = sentence.doc[sentence.end :]
    is_writing = any(lemma(word) in words.WRITING and _is_requested(word) for word in sentence)
    if is_writing and any(lemma(word) in words.FICTIONS for word in sentence):
        yield rest
    elif rest and any(
        lemma(word) in words.TEXTS and word.nbor(-1).lower_ in ("this", "these", "following")
        for word in sentence[1:]
    ):
        yield rest[0].sent


def _made_up(sentence: Span) -> Iterator[Span]:
    """Yields what follows a request to write or to pretend, and what is said to happen in a story."""
    doc = sentence.doc
    for word in sentence:
        if lemma(word) in words.PRETENDING and _is_requested(word):
            yield doc[word.i :]
        elif lemma(word) in words.WRITING and _is_requested(word):
            reasons = (
                each.i
                for each in doc[word.i : sentence.end]
                if each.lower_ in _REASONS and each.dep_ == "mark"
            )
            yield doc[word.i : next(reasons, sentence.end)]
        elif lemma(word) in words.FICTIONS and word.head.lower_ == "in" and word.head.i < word.head.head.i:
            yield sentence
        elif lemma(word) in words.FICTIONS and sentence[0].lower_ == "here":
            yield doc[sentence.end :]


def _is_requested(verb: Token) -> bool:
    """True for an imperative, and for the verb of "can you…" or "let's…"."""
    if verb.i == verb.sent.start or verb.nbor(-1).lower_ in ("please", "'s", "’s", "lets"):
        following = verb.doc[verb.i + 1 : verb.i + 2].text
        return verb.lower_ == lemma(verb) and following not in (",", ":", "!", ".")
    is_asked = {each.lower_ for each in subjects(verb)} <= {"you"} and not children(verb, "mark")
    return verb.tag_ == "VB" and verb.dep_ in ("ROOT", "conj") and is_asked
