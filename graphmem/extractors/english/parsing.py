"""Parsing talk as it is typed: in lower case, and with sentences that run into each other."""

import re
from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc, Token

from graphmem.extractors.english import lexicon as words

_BATCH = 32
_SMALL_I = re.compile(r"(?<![\w.-])i(?=[ '’])")
# In "I live in Bonn and love jazz", the parser takes the second verb for a noun. ", I" is as long as "and".
_SECOND_VERB = re.compile(
    r"((?:^|[.!?] )I(?: live| work| am|['’]m| have) (?:(?!not\b|never\b|if\b)[\w'’-]+ ){1,8}?)and"
    r"(?= (?:work (?:at|for|as)|live in|(?:love|like|hate) (?!for\b|of\b|and\b)\w))"
)
_STOPS = (".", "!", "?")


def parse(nlp: Language, texts: Iterable[str]) -> Iterator[Doc]:
    """The offsets of each text are kept. The parser is much worse at "i" than at "I"."""
    mended = (_SECOND_VERB.sub(r"\1, I", _SMALL_I.sub("I", text)) for text in texts)
    docs = (_in_sentences(nlp.make_doc(text)) for text in mended)
    return map(_retagged, nlp.pipe(docs, batch_size=_BATCH))


def _in_sentences(doc: Doc) -> Doc:
    """Marks the starts that the parser tends to miss. It finds the others itself."""
    said = [word.lower_ for word in doc]
    for at, (before, word, after) in enumerate(zip(said, said[1:], [*said[2:], ""], strict=False), 1):
        if before in _STOPS:
            starts = word.isalpha() and bool(doc[at - 1].whitespace_)
        elif word in ("i", "been"):
            starts = before in words.REMARKS
        else:
            starts = f"{word} {after}" in words.QUESTION_OPENINGS and before not in words.QUESTIONING
        if starts:
            doc[at].is_sent_start = True
    return doc


def _retagged(doc: Doc) -> Doc:
    for word in doc:
        # In "works at Acme and lives in Bonn", the tagger takes the second verb for a plural.
        if word.dep_ == "conj" and word.head.tag_ == "VBZ" and word.lower_ in words.LIKE_PLURALS:
            word.pos_, word.tag_, word.lemma_ = "VERB", "VBZ", words.LIKE_PLURALS[word.lower_]
        elif word.dep_ == "dep" and word.i and _lost_its_apostrophe(owner := word.nbor(-1)):
            word.head, word.dep_, word.pos_, word.tag_ = owner.head, "pobj", "NOUN", "NN"
            owner.head, owner.dep_ = word, "poss"
    return doc


def _lost_its_apostrophe(owner: Token) -> bool:
    """As in "in my parents house"."""
    is_kin = owner.dep_ == "pobj" and owner.tag_ == "NNS" and owner.lemma_ in words.KIN
    owned = owner.nbor()
    return (
        is_kin and owned.is_alpha and not (owned.is_stop or owned.is_sent_start or owned.is_ancestor(owner))
    )
