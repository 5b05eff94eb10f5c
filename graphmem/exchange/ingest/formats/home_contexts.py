"""Tells from a state's context in Home Assistant which automation, script or person was behind it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

RUNNERS = ("automation", "script")
# How many of the latest runs are remembered, since an action may follow a long delay.
KEPT_RUNS = 10_000


class Context(NamedTuple):
    """All that one run or one user's call changes has the same `id`."""

    id: str | None
    user: str | None
    # False if it only changed attributes, and so says nothing of how the state came about.
    is_change: bool


class Contexts:
    """Is shown the states in order of time. A run changes its own entity before anything else."""

    def __init__(self) -> None:
        self._runs: dict[str, str] = {}
        self._persons: dict[str, str] = {}

    def note(self, entity_id: str, name: str, attributes: Mapping[str, Any], context: Context | None) -> None:
        """Learns what a state tells of runs and users. `name` is what `caused_by` would call its entity."""
        domain, user = entity_id.partition(".")[0], attributes.get("user_id")
        if domain == "person" and isinstance(user, str):
            self._persons[user] = name
        # An automation whose own state changes is being switched on or off, and a script is being run.
        if domain in RUNNERS and context and context.id and context.is_change == (domain == "script"):
            self._runs.setdefault(context.id, name)
            if len(self._runs) > KEPT_RUNS:
                del self._runs[next(iter(self._runs))]

    def cause(self, context: Context | None) -> str | None:
        if context is None or not context.is_change:
            return None
        return self._runs.get(context.id or "") or self._persons.get(context.user or "")
