"""The public method that builds a prompt's context. A caller's token counter runs here."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, connection_of
from graphmem.core.times import TimeLike
from graphmem.procedural.traces.trace import as_dicts, as_json
from graphmem.retrieval.context.schema import MIN_RELEVANCE, RELEVANT_LINES, BuildContext, Context
from graphmem.retrieval.context.sharing import context_together
from graphmem.retrieval.recall.sharing import other_spaces


class ContextMethods(Handle):
    """The method of `Memory` that builds a prompt's context."""

    def context(
        self,
        query: str = "",
        *,
        messages: Iterable[Any] | None = None,
        pending_call: Any = None,
        stream: str | None = None,
        session: str | None = None,
        asker: str | None = None,
        k: int = RELEVANT_LINES,
        min_relevance: float = MIN_RELEVANCE,
        budget: int | None = None,
        shared: Sequence[Handle] | None = None,
        lessons_from: "ContextMethods | None" = None,
        counter: Callable[[str], int] | None = None,
        now: TimeLike | None = None,
    ) -> Context:
        """Build a prompt's context from the profile, lessons, relevant memories and recent messages.

        Args:
            query: The words to find lessons and memories for, such as the user's question.
            messages: The conversation so far, in the forms of `reflect`'s trace; by default the latest notes
                of `session` or `stream`.
            pending_call: The tool call about to be made, whose lessons come first: a tool's name, an OpenAI
                tool call, or a dict of name and arguments.
            stream: Show nothing that belongs to another stream.
            session: The stream of this conversation. It gives the recent messages, and hides no other stream.
            asker: The actor that "I" and "my" mean; by default inferred from how the actors talk.
            k: The most recalled lines, up to 1,000.
            min_relevance: From 0 to 1. Memories that are less relevant are left out.
            budget: The most tokens; by default the setting `lessons.context_tokens`, 4,096. The parts with
                the lowest scores are dropped first.
            shared: Handles on up to 16 other spaces, whose lessons and memories are ranked with these.
            lessons_from: A handle on another space, of which only the lessons are added.
            counter: Gives the number of tokens in a text; by default they are estimated.
            now: The present, for recency and relative dates; by default the clock.

        Returns:
            The parts that fit. Use its `text`, `system_prompt`, `as_messages()` or `add_lessons(prompt)`.

        Raises:
            InvalidInput: A message or `pending_call` can't be read, `shared` or `lessons_from` holds no
                handles, or `session` and `stream` differ.
            Forbidden: A server's key may not read one of the spaces.
        """
        if lessons_from is not None and not isinstance(lessons_from, ContextMethods):
            raise InvalidInput('lessons_from is a handle on a space, such as mem.space("shared")')
        request = BuildContext(
            query=query,
            messages=None if messages is None else as_json(as_dicts(messages, "messages")),
            pending_call=as_json(pending_call),
            stream=stream,
            session=session,
            asker=asker,
            k=k,
            min_relevance=min_relevance,
            budget=budget,
            now=now,
        )
        own, teachers = self._connection, [connection_of(lessons_from)] if lessons_from else []
        context = context_together(own, other_spaces(own, shared), request, teachers, counter)
        if context.warning:
            warnings.warn(context.warning, stacklevel=2)
        return context
