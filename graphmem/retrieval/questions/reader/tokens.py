"""A question as tagged tokens, which keeps account of the ones that a reading has used."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from graphmem.core.records import Thing
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.reader.vocabulary import Tag

# What may be left over without changing what is asked.
_HARMLESS = {
    Tag.FILLER,
    Tag.SELF,
    Tag.AT,
    Tag.OF,
    Tag.IS,
    Tag.WAS,
    Tag.DO,
    Tag.HAVE,
    Tag.LIST,
    Tag.ANY,
    Tag.EVER,
}
_HARMLESS |= {Tag.DOING, Tag.HAPPEN, Tag.SPEND, Tag.GO, Tag.TOTAL, Tag.BOTH, Tag.AND, Tag.WHILE, Tag.SESSION}
_HARMLESS |= {Tag.EVENT, Tag.PLACE, Tag.TIME, Tag.LENGTH}
# What may stand between a word and the one that it governs.
_LIGHT = (Tag.FILLER, Tag.OF, Tag.ANY)


@dataclass(eq=False)
class Token:
    tag: Tag
    words: str
    terms: tuple[str, ...] = ()
    sentence: int = 0
    # The article before it, and whether "'s" follows it.
    article: str = ""
    owns: bool = False
    # A period, a limit, or a quality.
    value: Any = None
    # What a name may mean. It is exact if the words are all of the name, and a group if it means them all.
    things: list[Thing] = field(default_factory=list)
    is_exact: bool = False
    is_group: bool = False
    is_used: bool = False


class Tokens:
    """A rule takes each token that it gives a meaning. If one that matters is left, the reading fails."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens

    def __iter__(self) -> Iterator[Token]:
        return (token for token in self.tokens if not token.is_used)

    def find(self, *tags: Tag) -> list[Token]:
        return [token for token in self if token.tag in tags]

    def has(self, *tags: Tag) -> bool:
        """Whether the question has such a token, used or not."""
        return any(token.tag in tags for token in self.tokens)

    def take(self, *tags: Tag) -> list[Token]:
        found = self.find(*tags)
        use(*found)
        return found

    def position(self, token: Token) -> int:
        return self.tokens.index(token)

    def following(self, token: Token) -> list[Token]:
        """The rest of its sentence."""
        return [t for t in self.tokens[self.position(token) + 1 :] if t.sentence == token.sentence]

    def next(self, token: Token, *skipped: Tag) -> Token:
        """The next token that carries a meaning, or an empty one."""
        return _first(self.following(token), skipped)

    def previous(self, token: Token, *skipped: Tag) -> Token:
        earlier = [t for t in self.tokens[: self.position(token)] if t.sentence == token.sentence]
        return _first(earlier[::-1], skipped)

    def check_known(self) -> None:
        if unknown := self.find(Tag.UNKNOWN):
            raise Declined(f"Nothing here is known by {_quoted(unknown)}")

    def check_used(self) -> None:
        self.check_known()
        if left := [token for token in self if token.tag not in _HARMLESS]:
            raise Declined(f"{_quoted(left)} couldn't be fitted into the question")


def use(*tokens: Token) -> None:
    for token in tokens:
        token.is_used = True


def _first(tokens: list[Token], skipped: tuple[Tag, ...]) -> Token:
    return next((t for t in tokens if t.tag not in _LIGHT and t.tag not in skipped), Token(Tag.FILLER, ""))


def _quoted(tokens: list[Token]) -> str:
    return ", ".join(f"“{words}”" for words in list(dict.fromkeys(token.words for token in tokens))[:8])
