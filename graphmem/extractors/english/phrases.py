"""The words that name a thing or an action, without articles and without what only adds to them."""

from collections.abc import Iterator

from spacy.tokens import Doc, Span, Token

from graphmem.extractors.english.lexicon import BEINGS, CATEGORIES, FILLERS, LIGHT, MOODS, VAGUE
from graphmem.extractors.english.mood import children, lemma

MOST_WORDS = 3
MOST_ACTION_WORDS = 8
_NOT_NAMES = ("DATE", "TIME", "CARDINAL", "ORDINAL", "QUANTITY", "MONEY", "PERCENT")
_IS_PLURAL = {"it": False, "that": False, "they": True, "them": True}
_ARGUMENTS = ("nsubj", "dobj", "attr", "pobj", "ROOT")
_BEFORE_A_NOUN = ("compound", "amod", "nummod", "nmod", "npadvmod", "punct")


def names_in(doc: Doc) -> Iterator[tuple[Span, str | None]]:
    """What the recogniser has marked, and other runs of proper nouns, each with its category."""
    marked = {token.i for entity in doc.ents for token in entity}
    for entity in doc.ents:
        span = _trimmed(entity)
        is_written_so = any(
            token.text[0].isupper() and token.pos_ in ("PROPN", "NOUN", "ADJ") for token in span
        )
        if span and entity.label_ not in _NOT_NAMES and (is_written_so or entity.label_ == "GPE"):
            yield span, CATEGORIES.get(entity.label_)
    start = None
    for at in range(len(doc) + 1):
        if at < len(doc) and at not in marked and doc[at].pos_ == "PROPN" and doc[at].text[0].isupper():
            start = at if start is None else start
        elif start is not None:
            if len(doc[start:at].text) > 1 and (at - start > 1 or not doc[start].is_sent_start):
                yield doc[start:at], None
            start = None


def _trimmed(entity: Span) -> Span:
    start, end, doc = entity.start, entity.end, entity.doc
    while start < end and (
        doc[start].lower_ in ("the", "hey", "hi") or doc[start].pos_ in ("INTJ", "PUNCT", "SPACE")
    ):
        start += 1
    while start < end and (doc[end - 1].tag_ == "POS" or doc[end - 1].pos_ in ("PUNCT", "SPACE")):
        end -= 1
    return doc[start:end]


def is_name(token: Token) -> bool:
    return token.ent_type_ not in _NOT_NAMES and (token.pos_ == "PROPN" or token.ent_type_ in CATEGORIES)


def joined(token: Token) -> list[Token]:
    """It and what "and" joins to it. "Tea but not coffee" joins nothing."""
    found = [token]
    for other in children(token, "conj"):
        between = {word.lower_ for word in token.doc[token.i : other.i]}
        is_clause = (
            other.pos_ in ("VERB", "AUX") and token.pos_ != "VERB" and other.tag_ not in ("VBG", "VBN")
        )
        if not (between & {"not", "no", "or"} or children(other, "nsubj") or is_clause):
            found += joined(other)
    return found


def things(token: Token) -> list[Span]:
    """The phrase of each noun that is joined to `token`. "A lot of books" is books."""
    found = []
    for noun in joined(token):
        if any(word.lower_ in ("no", "your", "which", "what") for word in children(noun, "det", "poss")):
            continue
        if lemma(noun) in VAGUE or noun.pos_ in ("NUM", "PRON", "DET"):
            found += [thing for whole in objects_of(noun, "of") for thing in things(whole)]
            kinds = children(noun, "compound") if lemma(noun) in ("one", "stuff") else []
            found += [phrase(kind) for kind in kinds[-1:]]
        elif noun.tag_ == "VBG":
            found += filter(None, [action(noun)])
        elif (
            noun.pos_ in ("NOUN", "PROPN", "ADJ", "X")
            and noun.lower_ not in MOODS
            and noun.ent_type_ not in ("DATE", "TIME")
        ):
            found.append(phrase(noun))
            examples = children(noun, "appos") + objects_of(noun, "like", "as")
            found += [
                thing
                for each in examples
                if not is_name(noun) and lemma(noun) not in BEINGS and not _is_rejected(noun, each)
                for thing in things(each)
            ]
    return found


def _is_rejected(noun: Token, other: Token) -> bool:
    return any(word.lower_ == "not" for word in noun.doc[noun.i : other.i])


def phrase(noun: Token) -> Span:
    doc = noun.doc
    entity = (
        next((each for each in doc.ents if each.start <= noun.i < each.end), None) if noun.ent_type_ else None
    )
    if entity is not None and entity.label_ not in _NOT_NAMES and noun in (name := _trimmed(entity)):
        return name
    start = noun.i
    while (
        start > noun.left_edge.i
        and _qualifies(doc[start - 1])
        and (noun.i - start < MOST_WORDS - 1 or _is_bound(doc[start - 1]))
    ):
        start -= 1
    while doc[start].is_punct and start < noun.i:
        start += 1
    whole = next(iter(objects_of(noun, "of")), None)
    if (
        whole is not None
        and whole.pos_ != "PRON"
        and whole.i - start < MOST_WORDS + 1
        and lemma(noun) not in BEINGS
    ):
        return doc[start : whole.i + 1]
    return doc[start : noun.i + 1]


def _qualifies(word: Token) -> bool:
    if word.dep_ == "advmod":
        return word.head.tag_ == "VBN" and word.head.dep_ == "amod" and not word.is_stop
    return (
        word.dep_ in _BEFORE_A_NOUN and word.lower_ not in FILLERS and (word.text == "-" or not word.is_punct)
    )


def _is_bound(word: Token) -> bool:
    """A hyphenated word is never cut."""
    return not word.whitespace_ or (word.text == "-")


def objects_of(head: Token, *prepositions: str) -> list[Token]:
    return [
        noun
        for preposition in children(head, "prep", "agent")
        if preposition.lower_ in prepositions
        for noun in children(preposition, "pobj", "pcomp")
    ]


def action(verb: Token) -> Span | None:
    """The verb as far as its object. None if that is only "it", or too far away."""
    after = [c for c in children(verb, "dobj", "attr", "acomp", "oprd", "xcomp", "ccomp") if c.i > verb.i]
    if not after and verb.i + 1 < len(verb.doc):
        nearest = [
            c
            for c in children(verb, "prep")
            if c.i <= verb.i + 2 and c.lower_ not in ("during", "since", "like")
        ]
        after = [
            noun
            for c in nearest[:1]
            for noun in children(c, "pobj")
            if noun.pos_ != "PRON" and lemma(noun) not in VAGUE
        ]
    manners = [
        each
        for each in children(verb, "prt", "advmod")
        if (each.i == verb.i + 1 and not each.is_stop) or each.dep_ == "prt" or each.lower_ == "alone"
    ]
    last = after[-1] if after else next(iter(manners), verb)
    if after and last.dep_ == "xcomp":
        if (inner := action(last)) is None:
            return None
        last = inner[-1]
    if (
        last.pos_ == "PRON"
        or (after and last.dep_ == "ccomp")
        or lemma(last) in VAGUE
        or not 0 <= last.i - verb.i < MOST_ACTION_WORDS
        or any(word.text in ",;.!" for word in verb.doc[verb.i : last.i])
    ):
        return None
    if last == verb and lemma(verb) in LIGHT:
        return None
    return verb.doc[verb.i : max(last.i, phrase(last).end - 1 if last.pos_ in ("NOUN", "PROPN") else 0) + 1]


def following(verb: Token) -> Span | None:
    """The words straight after a verb, for which the parser has found no object."""
    doc, end = verb.doc, verb.i + 1
    while (
        end < min(verb.sent.end, verb.i + 1 + MOST_WORDS)
        and (doc[end].pos_ in ("NOUN", "PROPN", "ADJ") or doc[end].tag_ == "VBG")
        and not (doc[end].is_stop or lemma(doc[end]) in VAGUE or doc[end].dep_ == "nsubj")
    ):
        end += 1
    return doc[verb.i + 1 : end] or None


def meant_by(pronoun: Token) -> list[Span]:
    """What "it" or "them" stands for, if this sentence and the one before name just one such thing."""
    is_plural = _IS_PLURAL.get(pronoun.lower_)
    doc = pronoun.doc
    earlier = doc[doc[max(pronoun.sent.start - 1, 0)].sent.start : pronoun.i]
    found = [
        thing
        for noun in earlier
        if noun.pos_ in ("NOUN", "PROPN") and noun.dep_ in _ARGUMENTS and not children(noun, "poss")
        for thing in things(noun)[:1]
        if noun.tag_.endswith("S") == is_plural
    ]
    return found if len(found) == 1 else []


def narrowed(thing: Span) -> Span:
    """With the "with" that follows it: someone allergic to "animals with fur" isn't so to all animals."""
    marks = objects_of(thing.root, "with")
    return thing.doc[thing.start : marks[0].i + 1] if marks else thing
