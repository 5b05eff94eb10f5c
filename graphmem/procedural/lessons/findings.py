"""Findings: what one run adds to a lesson, as it is stored."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from graphmem.core.advice import Advice

# An alias is the name under which format 1 stores a field.
STORED = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)


class Recovery(BaseModel):
    """What a run did after a failure that worked: names of tools and arguments, or a command's `steps`."""

    model_config = ConfigDict(frozen=True)

    retried: bool
    called: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()


class Finding(BaseModel):
    """What one run adds to one lesson. It holds none of the run's values, unless details are kept."""

    model_config = STORED

    key: str
    kind: Literal["failure", "success"]
    tool: str | None = None
    problem: str = ""
    category: str | None = None
    times: int = 1
    recovery: Recovery | None = None
    path: tuple[str, ...] = ()
    fingerprints: list[int] = Field(default=[], alias="cues")
    advice: Advice | None = None
    # Of a command that failed: how it is shown, its program and verb, and the checksums that match it.
    command: str | None = None
    program: str | None = None
    checksums: tuple[int, ...] = ()
    # The user objected to the call, and `problem` quotes them.
    is_correction: bool = False
    # Something followed the failure, but it can't be recommended, or is too vague to tell.
    withholds: bool = False
    # The key of the same failure as its tool's, under which an older lesson may have it.
    tool_key: str | None = Field(default=None, exclude=True)
