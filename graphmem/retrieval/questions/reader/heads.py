"""The head of a question: the words that say what kind of answer is wanted."""

from typing import NamedTuple

from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.tokens import Token, Tokens, use
from graphmem.retrieval.questions.reader.vocabulary import Tag

NOUNS = {
    Tag.DAY: "day",
    Tag.WEEKDAY: "weekday",
    Tag.MONTH: "month",
    Tag.HOUR: "hour",
    Tag.PART_OF_DAY: "part_of_day",
    Tag.TIME: "time",
    Tag.TIMES: "time",
    Tag.LENGTH: "duration",
    Tag.PLACE: "place",
    Tag.EVENT: "event",
    Tag.THING: "entity",
    Tag.PERSON: "person",
    Tag.STATUS: "state",
    Tag.READING: "reading",
}
_ASKS = {
    Tag.WHERE: "place",
    Tag.WHEN: "time",
    Tag.WHO: "person",
    Tag.HOW_OFTEN: "count",
    Tag.HOW_LONG: "duration",
    Tag.AGO: "elapsed",
    Tag.SHARE: "share",
    Tag.DIFFERENCE: "difference",
    Tag.IF: "whether",
}
AUXILIARIES = (Tag.IS, Tag.WAS, Tag.DO, Tag.HAVE)
_OPENERS = (Tag.WHAT, Tag.HOW, Tag.HOW_MANY, Tag.HOW_MUCH, *_ASKS)
_AMOUNTS = (Tag.TOTAL, Tag.AVERAGE, Tag.MOST, Tag.LEAST, Tag.LONGEST, Tag.SHORTEST)
# What may stand between "what" and its noun.
_MODIFIERS = (
    Tag.FILLER,
    Tag.OF,
    Tag.ANY,
    Tag.IS,
    Tag.WAS,
    Tag.LIST,
    Tag.FIRST,
    Tag.LAST,
    Tag.EARLIEST,
    Tag.LATEST,
)
_BEFORE_NOUN = {*_MODIFIERS, *_AMOUNTS, Tag.USUALLY, Tag.OFTEN, Tag.NOW, Tag.PER_DAY, Tag.PER_WEEK, Tag.EVERY}
_BEFORE_NOUN |= {Tag.SESSION, Tag.IN_ORDER, Tag.USE, Tag.GO, Tag.NEXT, Tag.ODD, Tag.FORMERLY, Tag.WILL}
_BEFORE_NOUN |= {Tag.START, Tag.STOP, Tag.ARRIVE, Tag.LEAVE}


class Head(NamedTuple):
    """`want` is "what" where no noun says more, and "much" for a bare "how much"."""

    want: str
    token: Token
    # "How many days", as against "which days".
    counts: bool = False


def head_of(tokens: Tokens) -> Head:
    """Finds the question word. With several sentences, it uses the last that asks something."""
    sentences = sorted({token.sentence for token in tokens.tokens}, reverse=True)
    heads = [head for number in sentences if (head := _in_sentence(tokens, number))]
    if not heads:
        raise Declined("It doesn't read as a question")
    head, asked = heads[0], sum(token.words == "?" for token in tokens.tokens[:-1])
    rest = tokens.following(head.token)
    second = next(
        (t for t in rest if t.tag in _OPENERS and tokens.previous(t, Tag.AT).tag in (Tag.AND, Tag.OR)), None
    )
    joined = (
        rest[:1] and rest[0].tag == Tag.AND and NOUNS.get(tokens.next(rest[0]).tag, head.want) != head.want
    )
    joined = joined or (rest[:1] and rest[0].tag == Tag.AND and tokens.next(rest[0]).tag in _OPENERS)
    if (asked and (len(heads) > 1 or head.token.sentence < sentences[1])) or second or joined:
        raise Declined("It asks for more than one thing; ask for each by itself")
    use(head.token)
    for token in tokens.find(Tag.WHAT, Tag.WHERE, Tag.WHO, Tag.WHEN):
        # "The dates when", "think about what happened"
        if token.sentence < head.token.sentence or (
            tokens.previous(token, Tag.AT).tag in NOUNS and tokens.previous(token).words != "to"
        ):
            use(token)
        elif token.tag == Tag.WHEN:
            token.tag = Tag.WHILE
    return head


def _in_sentence(tokens: Tokens, number: int) -> Head | None:
    own = [token for token in tokens.tokens if token.sentence == number]
    has_subject = False
    for token in own:
        if token.tag == Tag.HOW_OFTEN and tokens.next(token).tag == Tag.HOW_MANY:
            use(token)
        elif token.tag == Tag.HOW_LONG and tokens.next(token).tag in (Tag.BEFORE, Tag.AFTER):
            raise Declined("The time between two things can't be asked for; ask when each was")
        elif token.tag in _ASKS:
            # "When I was at school, what did I do?"
            if (
                token.tag != Tag.WHEN
                or not any(t.tag in _OPENERS for t in tokens.following(token))
                or tokens.next(token).tag in (*AUXILIARIES, Tag.AND)
            ):
                return Head(_ASKS[token.tag], token)
        elif token.tag in (Tag.HOW_MANY, Tag.HOW_MUCH, Tag.HOW):
            return _amount(tokens, token)
        elif token.tag == Tag.WHAT or (
            token.tag == Tag.LIST and tokens.next(token, Tag.LIST, Tag.AT).tag not in _OPENERS
        ):
            return _noun_after(tokens, token)
        elif token.tag in AUXILIARIES and (not has_subject or tokens.next(token).tag == Tag.SELF):
            return Head("whether", token)
        has_subject |= token.tag == Tag.SELF or (
            token.tag == Tag.NAME and tokens.previous(token).tag != Tag.AT
        )
    if own and own[0].tag in (*_AMOUNTS, Tag.LENGTH, Tag.FIRST, Tag.LAST):
        # "Total time walking on Monday"
        opener = Token(Tag.FILLER, "", sentence=number)
        tokens.tokens.insert(tokens.position(own[0]), opener)
        head = _noun(tokens, opener, own)
        return head if head.want != "what" else None
    return None


def _amount(tokens: Tokens, token: Token) -> Head | None:
    noun = tokens.next(token, Tag.MORE, Tag.LESS, Tag.TOTAL, Tag.AVERAGE)
    if token.tag == Tag.HOW:
        return Head("reading", token) if noun.tag == Tag.READING else None
    if noun.tag in (Tag.LENGTH, Tag.HOUR) or (noun.tag == Tag.TIME and token.tag == Tag.HOW_MUCH):
        use(noun)
        return Head("duration", token)
    if token.tag == Tag.HOW_MUCH:
        return Head("much", token)
    if noun.tag in (Tag.TIMES, Tag.TIME, Tag.SESSION, Tag.GO):
        use(noun)
        return Head("count", token)
    if noun.tag in NOUNS:
        use(noun)
        return Head("day" if noun.tag == Tag.WEEKDAY else NOUNS[noun.tag], token, counts=True)
    if noun.tag == Tag.NAME and noun.things[0].kind != "event" and not _is_occasion(tokens, noun):
        noun.is_group = True
        return Head("entity" if noun.things[0].kind == "entity" else "place", token, counts=True)
    tokens.take(Tag.TIMES)
    return Head("count", token, counts=noun.tag == Tag.SAY) if noun.tag in (Tag.NAME, Tag.SAY) else None


def _is_occasion(tokens: Tokens, name: Token) -> bool:
    """As "gym visits" and "showers that I took" are."""
    return tokens.next(name).tag in (Tag.GO, Tag.TIMES) or any(t.terms == ("take",) for t in tokens.tokens)


def _noun_after(tokens: Tokens, token: Token) -> Head:
    rest = tokens.following(token)
    if token.tag == Tag.WHAT and rest and rest[0].tag == Tag.NAME and len(rest[0].things) > 1:
        # "Which door", "which appliances"
        rest[0].is_group = True
        return Head({"location": "place"}.get(rest[0].things[0].kind, rest[0].things[0].kind), token)
    return _noun(tokens, token, rest)


def _noun(tokens: Tokens, opener: Token, rest: list[Token]) -> Head:
    passed: set[Tag] = set()
    for token in rest:
        if token.tag in (Tag.HOW_MANY, Tag.HOW_MUCH, Tag.HOW_OFTEN, Tag.SHARE, Tag.DIFFERENCE):
            use(opener)
            return (Head(_ASKS[token.tag], token) if token.tag in _ASKS else _amount(tokens, token)) or Head(
                "what", opener
            )
        if (
            token.tag == Tag.LENGTH
            and tokens.following(token)[:1] == tokens.find(Tag.EVENT, Tag.PLACE)[:1] != []
        ):
            continue
        if token.tag in NOUNS and not (Tag.NAME in passed and token.tag in (Tag.EVENT, Tag.THING)):
            use(opener)
            is_amount = not passed.isdisjoint(_AMOUNTS) or (Tag.IS in passed and tokens.has(Tag.SPEND))
            want = "duration" if token.tag == Tag.TIME and is_amount else NOUNS[token.tag]
            if want == "duration" and token.words == "hours" and not passed:
                want = "hour"
            return Head(want, token)
        if token.tag not in _BEFORE_NOUN and token.tag != Tag.NAME:
            break
        passed.add(token.tag)
    if not passed.isdisjoint((Tag.LONGEST, Tag.SHORTEST)) and tokens.has(Tag.NAME) and not tokens.has(Tag.OR):
        # "What was my longest walk?"
        return Head("duration", opener)
    if Tag.NAME in passed and not passed.isdisjoint((Tag.AVERAGE, Tag.TOTAL)):
        # "What was my average sleep?"
        return Head("much", opener)
    # "What was the last time that I ran?"
    first = next((token for token in rest if token.tag not in (Tag.IS, Tag.WAS, Tag.FILLER)), opener)
    return Head("time" if first.tag in (Tag.FIRST, Tag.LAST) and "time" in first.words else "what", opener)
