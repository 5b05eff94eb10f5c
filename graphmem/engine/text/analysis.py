"""Text analysis: the terms, names and traits that the index keeps of a piece of text."""

from dataclasses import dataclass

from graphmem.engine.text.english import FIRST_PERSON, SECOND_PERSON, STANDING, STANDING_CLUES, STOP_WORDS
from graphmem.engine.text.tokenizer import joined, normal, split, symbols, term

_CACHED_WORDS = 200_000
_WITHIN_NAME = (" ", "-")


@dataclass(frozen=True, slots=True)
class Analysis:
    terms: list[str]  # its words in their order, then its literals and symbols
    length: int
    stop_words: int
    capitals: list[str]  # the terms of its capitalised words
    phrases: list[str]  # its runs of capitalised words
    first_person: int
    second_person: int
    names_something: bool
    has_question: bool
    ends_asking: bool
    is_standing: bool


class Analyzer(dict[str, str]):
    """Reads texts. It holds each word's term, so that a word is stemmed once and its term stored once."""

    def __missing__(self, word: str) -> str:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        found = self[word] = term(word)
        return found

    def terms(self, text: str) -> list[str]:
        return [self[word] for word in split(normal(text))[0]]

    def analyze(self, text: str) -> Analysis:
        text = normal(text)
        written, gaps = split(text)
        terms = [self[word] for word in written]
        lower = [word.lower() for word in written]
        capital = [i for i, word in enumerate(written) if word != lower[i] and lower[i] not in STOP_WORDS]
        return Analysis(
            terms=terms + joined(text) + symbols(text),
            length=len(terms),
            stop_words=sum(map(STOP_WORDS.__contains__, lower)),
            capitals=list(dict.fromkeys([terms[i] for i in capital])),
            phrases=_phrases(capital, lower, gaps),
            first_person=sum(map(FIRST_PERSON.__contains__, lower)),
            second_person=sum(map(SECOND_PERSON.__contains__, lower)),
            # A name inside a sentence, unlike one that opens it or that is called out after a comma
            names_something=any(i and gaps[i] in (" ", ' "') and written[i - 1].islower() for i in capital),
            has_question="?" in text,
            ends_asking=text.rstrip().endswith("?"),
            is_standing=not STANDING_CLUES.isdisjoint(terms) and STANDING.search(text) is not None,
        )


def _phrases(capital: list[int], lower: list[str], gaps: list[str]) -> list[str]:
    phrases: list[str] = []
    previous = -2
    for i in capital:
        if i == previous + 1 and (gaps[i] in _WITHIN_NAME or (gaps[i] == ". " and len(lower[previous]) == 1)):
            phrases[-1] += " " + lower[i]
        else:
            phrases.append(lower[i])
        previous = i
    return list(dict.fromkeys(phrases))
