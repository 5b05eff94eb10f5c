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
    for word in doc[1:]:
        if _starts_a_sentence(word):
            word.is_sent_start = True
    return doc


def _starts_a_sentence(word: Token) -> bool:
    before = word.nbor(-1)
    if before.text in _STOPS:
        return bool(before.whitespace_) and word.is_alpha
    if word.lower_ == "i":
        return before.lower_ in words.REMARKS
    pair = word.doc[word.i : word.i + 2].text.lower()
    return pair in words.QUESTION_OPENINGS and before.lower_ not in words.QUESTIONING


def _retagged(doc: Doc) -> Doc:
    """In "works at Acme and lives in Bonn", the tagger takes the second verb for a plural."""
    for word in doc:
        if word.dep_ == "conj" and word.head.tag_ == "VBZ" and word.lower_ in words.LIKE_PLURALS:
            word.pos_, word.tag_, word.lemma_ = "VERB", "VBZ", words.LIKE_PLURALS[word.lower_]
    return doc
