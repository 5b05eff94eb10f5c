"""Tagging: a question's words as names, periods, limits and the phrases of the vocabulary."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from string import ascii_lowercase

from graphmem.engine.text.english import STOP_WORDS
from graphmem.engine.text.periods import UnclearTime, periods_in, rough_periods_in
from graphmem.engine.text.tokenizer import fold_word, normal, term
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader import vocabulary
from graphmem.retrieval.questions.reader.limits import limits_in
from graphmem.retrieval.questions.reader.names import LONGEST_NAME, Key, Names, key_of
from graphmem.retrieval.questions.reader.tokens import Token, Tokens
from graphmem.retrieval.questions.reader.vocabulary import ARTICLES, GRAMMAR, Tag

# A word that is part of more names than this singles none out.
MOST_MEANINGS = 200
SHORTEST_TYPO = 5

_WORD = re.compile(
    r"([^\W_]+)('s\b|(?<=s)'(?!\w))?"
    r"|([?!;]|(?<!\bst)(?<!\bdr)(?<!\bmr)(?<!\bmrs)(?<!\b\w)\.(?= |$))|([<>=≠≤≥])"
)
_REWRITES = [(re.compile(pattern), read) for pattern, read in vocabulary.REWRITES.items()]
_ASIDE = re.compile("|".join(vocabulary.ASIDES))
_SAID = {
    tuple(phrase.split()): tag for tag, phrases in vocabulary.PHRASES.items() for phrase in phrases.split(",")
}
# Of the phrases with one stem, the first has the forms that none spells.
_STEMMED = {tuple(map(term, words)): tag for words, tag in reversed(_SAID.items())}
# A word that ends as a verb does takes the last, since verbs come after nouns: "participated".
_CONJUGATED = {tuple(map(term, words)): tag for words, tag in _SAID.items()}
_LONGEST_PHRASE = max(map(len, _SAID))
_SYNONYMS: dict[Key, list[Key]] = {}
for _group in vocabulary.SYNONYMS.split(";"):
    _phrases = [form for phrase in _group.split(",") for form in (phrase, "".join(phrase.split()))]
    for _key in (_keys := list(dict.fromkeys(map(key_of, _phrases)))):
        _SYNONYMS.setdefault(_key, []).extend(other for other in _keys if other != _key)
_QUALITIES = {
    form: (quantity, is_much, degree)
    for quantity, sides in vocabulary.QUALITIES.items()
    for is_much, side in zip((True, False), sides, strict=True)
    for word in side.split()
    for degree, ending in enumerate(("", "er", "est"))
    for form in (word + ending, word + word[-1] + ending, word[:-1] + "i" + ending)
}


def synonyms(key: Key) -> list[Key]:
    return _SYNONYMS.get(key, [])


def tagged(snapshot: Snapshot, text: str, now: datetime, *, roughly: bool = False) -> Tokens:
    text = " ".join(normal(text).lower().replace("’", "'").split())
    tagger = _Tagger(snapshot)
    # The words of a longer name are kept from every other reading: "Astronomy Night" is no night.
    kept = [text[start:stop] for start, stop in tagger.long_names(text)]
    for number, name in enumerate(kept):
        text = text.replace(name, chr(0xE000 + number), 1)
    for pattern, read in _REWRITES:
        text = pattern.sub(read, text)
    text = _ASIDE.sub("", text)
    read_times = rough_periods_in if roughly else periods_in
    try:
        found = [(p.start, p.stop, Tag.PERIOD, p) for p in read_times(text, now, snapshot.zone)]
    except UnclearTime as unclear:
        raise Declined(str(unclear)) from None
    masked = text
    for start, stop, _, _ in found:
        masked = masked[:start] + "\0" * (stop - start) + masked[stop:]
    spans = sorted(
        [*found, *((a, b, Tag.LIMIT, limit) for a, b, limit in limits_in(masked))], key=lambda s: s[0]
    )
    words, at = list[Token](), 0
    for start, stop, tag, value in [*spans, (len(text), len(text), None, None)]:
        piece = text[at:start].translate({0xE000 + number: name for number, name in enumerate(kept)})
        words += (word for _, _, word in _words(piece, words[-1].sentence if words else 0))
        if tag is not None:
            words.append(
                Token(tag, text[start:stop], sentence=words[-1].sentence if words else 0, value=value)
            )
        at = stop
    return Tokens(list(tagger.phrases(words)))


def _words(text: str, sentence: int) -> Iterator[tuple[int, int, Token]]:
    """One token for each word but the articles. The end of a sentence is a filler that opens the next."""
    article = ""
    for match in _WORD.finditer(text):
        word = fold_word(match[1] or match[4] or "")
        if match[3]:
            sentence += 1
            yield *match.span(), Token(Tag.FILLER, match[3], sentence=sentence)
        elif word in ARTICLES:
            article = word
            continue
        else:
            yield *match.span(), Token(Tag.UNKNOWN, word, (term(word),), sentence, article, bool(match[2]))
        article = ""


class _Tagger:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.names = snapshot, snapshot.view(Names)

    def long_names(self, text: str) -> Iterator[tuple[int, int]]:
        words, at = list(_words(text, 0)), 0
        while at < len(words):
            size, _ = self._whole([word for _, _, word in words[at : at + LONGEST_NAME]])
            if size > 1:
                yield words[at][0], words[at + size - 1][1]
            at += max(size, 1)

    def phrases(self, words: list[Token]) -> Iterator[Token]:
        at = 0
        while at < len(words):
            ahead = words[at : at + LONGEST_NAME]
            ahead = ahead[: next((n for n, word in enumerate(ahead) if word.tag != Tag.UNKNOWN), len(ahead))]
            size, token = self._longest(ahead) if ahead else (1, words[at])
            if token.tag == Tag.UNKNOWN and (mended := self._mended(token.words)):
                second = self._longest([replace(token, words=mended, terms=(term(mended),)), *ahead[1:]])
                size, token = (size, token) if second[1].tag == Tag.UNKNOWN else second
            yield token
            at += size

    def _longest(self, words: list[Token]) -> tuple[int, Token]:
        """Of readings that cover as many words, the earlier in this list wins."""
        size, tag = _phrase(words)
        grammar = size if tag in GRAMMAR else 0
        readings = [
            (grammar, tag, set[int](), False, False),
            (*self._named(self._whole(words)), True, False),
            (*self._named(self._in(self.names.categories, words)), True, True),
            (self._in(self.names.states, words)[0] * (tag != Tag.AT), Tag.STATE, set[int](), False, False),
            (size, tag, set[int](), False, False),
            (int(words[0].words in _QUALITIES), Tag.READING, set[int](), False, False),
            (*self._named(self._partly(words)), False, False),
            (*self._named(self._by_synonym(words)), False, False),
        ]
        size, tag, seqs, is_exact, is_group = max(readings, key=lambda reading: reading[0])
        if not size:
            is_state = words[0].terms[0] in map(term, vocabulary.STATE_SYNONYMS)
            return 1, replace(words[0], tag=Tag.STATE if is_state else Tag.UNKNOWN)
        own = words[:size]
        return size, replace(
            words[0],
            tag=tag,
            words=" ".join(word.words for word in own),
            terms=tuple(word.terms[0] for word in own),
            owns=own[-1].owns,
            value=_QUALITIES.get(words[0].words) if tag == Tag.READING else None,
            things=[self.snapshot.thing(seq) for seq in sorted(seqs)],
            is_exact=is_exact,
            is_group=is_group,
        )

    def _named(self, found: tuple[int, set[int]]) -> tuple[int, Tag, set[int]]:
        size, seqs = found
        return (size, Tag.NAME, seqs) if len(seqs) <= MOST_MEANINGS else (0, Tag.NAME, set())

    def _in(self, table: dict[Key, set[int]], words: list[Token]) -> tuple[int, set[int]]:
        terms = tuple(word.terms[0] if word.terms else "" for word in words)
        return next(
            ((n, table[terms[:n]]) for n in range(len(terms), 0, -1) if terms[:n] in table), (0, set())
        )

    def _whole(self, words: list[Token]) -> tuple[int, set[int]]:
        size, seqs = self._in(self.names.whole, words)
        for count in (3, 2):
            # "washing machine" for "Washingmachine"
            parts = [word.words for word in words[:count]]
            if size < count == len(parts) and STOP_WORDS.isdisjoint(parts) and all(map(str.isalpha, parts)):
                joined = self.names.whole.get((term("".join(parts)),))
                size, seqs = (count, joined) if joined else (size, seqs)
        return size, seqs

    def _partly(self, words: list[Token]) -> tuple[int, set[int]]:
        """The longest run of words that are all in one name. It begins and ends with no phrase's word."""
        found, seqs = (0, set[int]()), None
        for size, word in enumerate(words, 1):
            holders = self._holders(word.terms)
            seqs = holders if seqs is None else seqs & holders
            is_phrase = word.words in STOP_WORDS or (
                _phrase([word])[0] and word.terms not in self.names.whole
            )
            # "Kitchen fridge" is two names, though an event's name has both.
            is_second = size > 1 and word.terms in self.names.whole and words[0].terms in self.names.whole
            if not seqs or is_second or (size == 1 and word.words in STOP_WORDS):
                break
            if not is_phrase or (size > 1 and _phrase([word])[1] in (Tag.PLACE, Tag.EVENT)):
                found = size, seqs
        return found

    def _holders(self, key: Key) -> set[int]:
        parts = self.names.parts
        return parts.get(key) or set().union(*(parts.get(other, ()) for other in synonyms(key)))

    def _by_synonym(self, words: list[Token]) -> tuple[int, set[int]]:
        for size in range(min(len(words), 3), 0, -1):
            others = synonyms(tuple(word.terms[0] for word in words[:size]))
            for table in (self.names.whole, self.names.parts):
                if seqs := set[int]().union(*(table.get(other, ()) for other in others)):
                    return size, seqs
        return 0, set()

    def _mended(self, word: str) -> str | None:
        """The one known word that is a slip away. A changed letter too often makes another real word."""
        if not SHORTEST_TYPO - 1 <= len(word) <= 24 or not word.isascii() or not word.isalpha():
            return None
        inner = range(1, len(word))
        swapped = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in inner[:-1]}
        doubled = {word[:at] + word[at + 1 :] for at in inner if word[at] == word[at - 1]}
        longer = {word[:at] + letter + word[at:] for at in inner for letter in ascii_lowercase}
        near = swapped | doubled | (longer if len(word) >= SHORTEST_TYPO else set())
        known = {
            term(other): other
            for other in sorted(near)
            if (other,) in _SAID or (term(other),) in self.names.parts or (term(other),) in _SYNONYMS
        }
        return next(iter(known.values())) if len(known) == 1 else None


def _phrase(words: list[Token]) -> tuple[int, Tag]:
    if words[0].words in vocabulary.FALSE_FRIENDS:
        return 0, Tag.UNKNOWN
    for size in range(min(len(words), _LONGEST_PHRASE), 0, -1):
        own = words[:size]
        stemmed = _CONJUGATED if own[0].words.endswith(("ed", "ing")) else _STEMMED
        if tag := _SAID.get(tuple(w.words for w in own)) or stemmed.get(tuple(w.terms[0] for w in own)):
            return size, tag
    return 0, Tag.UNKNOWN
