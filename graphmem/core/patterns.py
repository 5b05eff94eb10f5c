"""Regular expressions that are compiled when they are first used, so that importing stays quick."""

import re
from typing import Any, cast


class _OnFirstUse:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Kept as an attribute, a method then costs no more than that of a compiled pattern.
        found = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Use its methods, since the functions of `re` don't take it."""
    return cast(re.Pattern[str], _OnFirstUse(pattern, flags))
