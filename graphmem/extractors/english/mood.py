"""Whether a clause asserts what it says: questions, conditions, wishes, quotations and denials don't."""

import re

from spacy.tokens import Span, Token

from graphmem.extractors.english.lexicon import (
    AFFIRMING,
    CONDITIONS,
    DOUBTING,
    HEDGES,
    QUESTIONING,
    REPORTING,
    UNREAL,
)

_BREAKS = frozenset({",", ";", "-", "–", "—", ".", "...", "!", ":"})
_DENIALS = frozenset({"not", "n't", "n’t", "nt", "never", "neither", "nor", "hardly", "barely", "rarely"})
_SUBJECTS = ("nsubj", "nsubjpass")
_LONG_AGO = re.compile(
    r"\b(?:as an? (?:child|kid|baby|teen\w*|student|boy|girl)|(?:years|long|ages) ago|back then|once"
    r"|childhood|at (?:the )?age)\b"
)
_EMBEDDED = ("ccomp", "xcomp", "acl", "pcomp", "csubj")


def children(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in relations]


def lemma(token: Token) -> str:
    return token.lemma_.lower()


def subjects(verb: Token) -> list[Token]:
    """Its own, or those of the verb that it is joined to by "and"."""
    own = children(verb, *_SUBJECTS)
    return own if own or verb.dep_ != "conj" or children(verb, "csubj") else subjects(verb.head)


def auxiliaries(verb: Token) -> list[Token]:
    own = children(verb, "aux", "auxpass")
    shares = (
        verb.dep_ == "conj" and not own and not children(verb, *_SUBJECTS) and verb.tag_ == verb.head.tag_
    )
    return auxiliaries(verb.head) if shares else own


def told_part(sentence: Span) -> range:
    """The tokens that are no part of a question: "I live in Oslo, do you?" tells something first."""
    whole = range(sentence.start, sentence.end)
    if not any("?" in token.text for token in sentence[-3:]):
        return whole
    for token in sentence[1:-1]:
        after = sentence.doc[token.i + 1 + (sentence.doc[token.i + 1].lower_ in ("and", "but", "so")) :][:1]
        if token.text in _BREAKS and after and after[0].lower_ in QUESTIONING | {"you", "any"}:
            return range(0) if sentence[0].lower_ in QUESTIONING else range(sentence.start, token.i)
    # "I love jazz you?" only hands the question back.
    is_tag = len(sentence) > 3 and sentence[-2].lower_ == "you" and sentence[-3].pos_ in ("NOUN", "PROPN")
    return whole[:-2] if is_tag and sentence[0].lower_ in ("i", "my") else range(0)


def is_real(verb: Token) -> bool:
    """Whether the clause is put forward as true, or as false if it is denied."""
    own = children(verb, *_SUBJECTS)
    if any(aux.i < subject.i for aux in children(verb, "aux") for subject in own):
        return False
    if is_condition(verb) or any(
        is_condition(clause) and not _is_an_offer(clause) for clause in children(verb, "advcl")
    ):
        return False
    if any(child.lower_ in HEDGES for child in verb.children):
        return False
    head = verb.head
    if verb.dep_ == "conj" and not own:
        return is_real(head) and not any(word.lower_ == "or" for word in children(head, "cc"))
    if verb.dep_ == "ccomp" and verb.i < head.i and _reports(head):
        return False
    if any(_reports(tag) for tag in children(verb, "parataxis")):
        return False
    if verb.dep_ in _EMBEDDED and head.i < verb.i and _reports(head):
        return False
    if verb.dep_ in _EMBEDDED and head.i < verb.i and not _is_apart(head, verb):
        tellers = {each.lower_ for each in subjects(head)} or {"i" if head.tag_ == "VBD" else ""}
        if tellers == {""} and lemma(head) in ("remember", "forget"):
            return is_denied(head) == (lemma(head) == "forget")
        if lemma(head) in AFFIRMING and tellers.isdisjoint(("i", "you")):
            return False
        # What another person might say is not said, though "you should know that…" tells it.
        is_supposed = is_unreal(head) and tellers.isdisjoint(("i", "you"))
        return lemma(head) not in DOUBTING and is_real(head) and not (is_denied(head) or is_supposed)
    above = (each for each in verb.ancestors if each.i < verb.i)
    return not any(is_condition(each) or lemma(each) in ("wish", "imagine") for each in above)


def _reports(verb: Token) -> bool:
    """True for another person's "said", whose "I" is theirs."""
    tellers = {each.lower_ for each in subjects(verb)}
    return lemma(verb) in REPORTING and bool(tellers) and tellers.isdisjoint(("i", "you"))


def is_condition(verb: Token) -> bool:
    marks = {child.lower_ for child in children(verb, "mark", "advmod", "prep") if child.i < verb.i}
    return bool(marks & CONDITIONS) or (
        "when" in marks
        and verb.tag_ in ("VBP", "VBZ", "VB")
        and verb.dep_ == "advcl"
        and _opens_the_future(verb)
    )


def _is_an_offer(clause: Token) -> bool:
    """ "I have a van, if you need one" has it either way, and so with "if that helps"."""
    verbs = {"you": ("need", "want", "like", "care"), **dict.fromkeys(("that", "it"), ("matter", "help"))}
    return any(lemma(clause) in verbs.get(each.lower_, ()) for each in subjects(clause))


def _opens_the_future(verb: Token) -> bool:
    return any(lemma(aux) == "will" for aux in children(verb.head, "aux"))


def _is_apart(head: Token, verb: Token) -> bool:
    """The parser takes a sentence that is run on after a comma for the object of the one before."""
    return any(token.text in _BREAKS for token in verb.doc[head.i : verb.left_edge.i + 1])


def is_unreal(verb: Token) -> bool:
    return any(aux.lower_ in UNREAL for aux in auxiliaries(verb))


def is_denied(verb: Token) -> bool:
    if any(child.lower_ in _DENIALS for child in verb.children):
        return True
    is_bare = verb.dep_ == "conj" and verb.tag_ == "VB" and not children(verb, "aux", *_SUBJECTS)
    return is_bare and is_denied(verb.head)


def is_over(verb: Token) -> bool:
    """ "No longer", and "not any more"."""
    words = " ".join(token.lower_ for token in [*verb.doc[max(verb.i - 2, 0) : verb.i], *clause_of(verb)])
    return "no longer" in words or (
        is_denied(verb) and any(end in words for end in ("anymore", "any more", "any longer"))
    )


def is_past(verb: Token) -> bool:
    """The simple past, as against "I have lived here for years"."""
    finite = next(iter(auxiliaries(verb)), verb)
    return finite.tag_ == "VBD"


def is_long_ago(verb: Token) -> bool:
    """True for a past event that is set in another time of life: "when I was ten", "as a child", "once"."""
    if not is_past(verb):
        return False
    settings = [each for each in children(verb, "advcl") if lemma(each) in ("be", "grow")]
    is_then = any(word.lower_ in ("when", "while", "up") for each in settings for word in each.children)
    return is_then or _LONG_AGO.search(" ".join(word.lower_ for word in clause_of(verb))) is not None


def clause_of(verb: Token) -> list[Token]:
    """Its words, without the clauses that hang on it."""
    others = [c for c in children(verb, "conj", "advcl", "ccomp", "parataxis") if c.pos_ in ("VERB", "AUX")]
    apart = {token.i for other in others for token in other.subtree}
    return [token for token in verb.subtree if token.i not in apart]
