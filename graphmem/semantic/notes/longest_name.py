"""Whole names in text, where a mention belongs to the longest known name: "Ana Maria" doesn't name Ana.

It is judged as the text is read, so it doesn't matter whether the name or the text came first.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from graphmem.core.normalisation import normalise
from graphmem.core.records import Concept, Entity, Location, Thing
from graphmem.core.values import fold, fold_name, plain_marks
from graphmem.engine.index.name_index import by_typographic
from graphmem.engine.text.gazetteer import unqualified
from graphmem.engine.transactions.snapshot import Snapshot

# What goes on with a word: digits, and the letters and accents of Latin, Greek, Cyrillic and Armenian.
# Most other scripts put no space between words, or join particles to a name.
_LETTER = "[0-9a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u0556\u0561-\u0587\u1e00-\u1fbc]"
_GAP = re.compile("[ -]")


def name_folding(snapshot: Snapshot, names: Iterable[str], kind: type[Thing]) -> Callable[[str], str]:
    """How to compare text with `names`. Typographic marks count only where they tell two things apart."""
    names = list(names)
    bearers = {thing.seq for name in names for thing in snapshot.labelled(name, kind)}
    keys = [key for name in names for key in (fold_name(name), by_typographic(name))]
    alike = {thing.seq for key in keys for thing in snapshot.lookup(key, kind)}
    # The cache of `fold` is for labels, and must not keep texts.
    return fold.__wrapped__ if alike - bearers else lambda text: plain_marks(fold.__wrapped__(text))


def as_written(text: str) -> str:
    """A folding that keeps case, which tells Will from "will"."""
    return plain_marks(" ".join(normalise("NFKC", text).split()))


class Naming:
    """Finds the names of one thing of `kind`, as whole words: Bill is not in "bills", nor Ana in "Anaïs"."""

    def __init__(
        self,
        snapshot: Snapshot,
        names: Sequence[str],
        kind: type[Thing] = Entity,
        folding: Callable[[str], str] | None = None,
    ) -> None:
        self.fold = folding or name_folding(snapshot, names, kind)
        self.names = set(map(self.fold, names))
        self._snapshot = snapshot
        # A tag such as "Ana birthday" is a topic, which takes no mention away from Ana.
        self._rivals = (Entity, Location, Concept) if kind is Concept else (Entity, Location)
        self._own = _whole(map(re.escape, self.names))

    def holds(self, text: str) -> bool:
        """Whether one of the names stands in `text`, even inside a longer one."""
        return self._own.search(self.fold(text)) is not None

    def is_in(self, text: str) -> bool:
        """Whether one of the names stands in `text` by itself."""
        return self.holds(text) and self._own.search(self.without_longer(text)) is not None

    def without_longer(self, text: str) -> str:
        """The folded text, with a blank for each longer name of another thing."""
        return self._longest.sub(lambda found: found[0] if found[0] in self.names else "\0", self.fold(text))

    @cached_property
    def longer(self) -> set[str]:
        """The other known names that hold one of these."""
        within = re.compile(self._own.pattern, re.IGNORECASE)
        labels = (
            label
            for thing in self._snapshot.index.things.values()
            if isinstance(thing, self._rivals)
            for label in map(self.fold, (thing.label, *thing.aliases))
            if within.search(label)
        )
        forms = {form for label in labels for form in (label, unqualified(label))}
        return {form for form in forms if within.search(form) and not within.fullmatch(form)} - self.names

    @cached_property
    def _longest(self) -> re.Pattern[str]:
        patterns = {name: re.escape(name) for name in self.names}
        # A longer name is also known with a hyphen for a space, and in the plural.
        for name in sorted(self.longer):
            patterns[name] = f"(?i:{_GAP.pattern.join(map(re.escape, _GAP.split(name)))}s?)"
        return _whole(patterns[name] for name in sorted(patterns, key=len, reverse=True))


def _whole(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"(?<!{_LETTER})(?:{'|'.join(patterns) or '(?!)'})(?!{_LETTER})")
