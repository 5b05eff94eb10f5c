"""Choosing the language model of a call that can also work by rules, and saying when the model failed."""

import logging

from graphmem.core.errors import InvalidInput
from graphmem.modules.client import OpenAICompatible
from graphmem.modules.protocol import LLM

_PROBLEM_CHARACTERS = 400
_log = logging.getLogger("graphmem")


def chosen_model(llm: LLM | None) -> LLM | None:
    """Returns the caller's model, or else the one that the environment names, if any."""
    if llm is not None and not callable(getattr(llm, "generate", None)):
        raise InvalidInput("llm needs a method generate(prompt), as graphmem.OpenAICompatible has")
    return OpenAICompatible.from_environment() if llm is None else llm


def fallback_warning(error: Exception) -> str:
    """Logs and returns the warning that the rules were used because the model failed."""
    cause = (str(error) or type(error).__name__)[:_PROBLEM_CHARACTERS].encode(errors="replace").decode()
    warning = f"The rules were used instead of the language model. {cause}"
    _log.warning(warning)
    return warning
