"""The dialogue module: it writes a reply from a role, a context and recalled memories."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from graphmem.modules.protocol import LLM, MemoryMeta, ModelError, without_thoughts

DEFAULT_ROLE = "a helpful assistant"
_BARE = re.compile(r"[\w.:@-]+")


class DialogueModule:
    """A module for `Controller` that has a language model write the reply.

    Args:
        llm: An object with `generate(prompt)`, such as `OpenAICompatible`.
    """

    def __init__(self, llm: LLM) -> None:
        self._llm = llm

    def forward(
        self, query: Sequence[float], memories: Sequence[MemoryMeta], context: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Ask the model for a reply.

        Args:
            query: The cue's vector, which this module doesn't use.
            memories: The metadata of the recalled memories.
            context: "role", "role_hint" and anything else to show the model, as for `prompt`.

        Returns:
            {"reply": text}, with "cut_off": True too if the model reached its token limit.

        Raises:
            ModelError: The model failed, and left no partial answer.
        """
        try:
            answer = self._llm.generate(self.prompt(memories, context)).strip()
        except ModelError as error:
            if not (partial := without_thoughts(error.partial).strip()):
                raise
            return {"reply": partial, "cut_off": True}
        reply = without_thoughts(answer)
        if answer and not reply:
            raise ModelError("The model's answer holds only its thoughts.")
        return {"reply": reply}

    def prompt(self, memories: Sequence[MemoryMeta], context: Mapping[str, Any]) -> str:
        """Build the prompt that `forward` sends.

        Args:
            memories: The metadata of the recalled memories, each shown on one line, in order.
            context: "role" (by default "a helpful assistant") and "role_hint" open the prompt. Every other
                entry, such as "message", is listed under "Context:".

        Returns:
            The text of the prompt.
        """
        role = f"You are {context.get('role') or DEFAULT_ROLE}. {context.get('role_hint') or ''}".strip()
        rest = [f"{_word(k)}: {_quoted(v)}" for k, v in context.items() if k not in ("role", "role_hint")]
        remembered = ["Memories (where two disagree, the later one holds):", *map(_bullet, memories)]
        blocks = [
            [role],
            remembered if memories else ["You have no memories of this."],
            ["Context:", *rest] if rest else [],
            ["Write your reply."],
        ]
        return "\n\n".join("\n".join(block) for block in blocks if block)


def _bullet(memory: MemoryMeta) -> str:
    tags = memory["tags"] if isinstance(memory["tags"], Mapping) else {"tags": ", ".join(memory["tags"])}
    fields = [
        f"{_word(name)}={_quoted(value) if name == 'text' else _word(value)}" for name, value in tags.items()
    ]
    fields += [f"entropy={round(float(memory['entropy']), 2)}", f"time={_time(memory['time'])}"]
    return f"- {_word(memory['id'])} ({', '.join(fields)})"


def _time(time: datetime | str | float) -> str:
    if not isinstance(time, datetime | str):
        return _word(time)
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    # Seconds are what orders two statements of one minute.
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ" if moment.second else "%Y-%m-%dT%H:%MZ")


def _word(value: object) -> str:
    return str(value) if _BARE.fullmatch(str(value)) else _quoted(value)


def _quoted(value: object) -> str:
    """On one line, so that a user's words can't pass for a memory."""
    return " ".join(json.dumps(value, ensure_ascii=False, default=str).splitlines())
