"""The public method `Memory.ask`."""

from collections.abc import Mapping
from typing import Any

from graphmem.core.errors import Ambiguous, InvalidInput, NotFound
from graphmem.core.handle import Handle
from graphmem.core.times import TimeLike
from graphmem.modules import LLM, ModelError
from graphmem.retrieval.questions.schema import ASK, GLOSSARY, Answer, Earlier, Query
from graphmem.retrieval.questions.translating import translated


class QuestionMethods(Handle):
    """The method of `Memory` that answers questions exactly."""

    def ask(
        self,
        question: str | Query | Mapping[str, Any],
        *,
        after: Answer | None = None,
        now: TimeLike | None = None,
        stream: str | None = None,
        llm: LLM | None = None,
    ) -> Answer:
        """Answer a question exactly, or decline it. docs/questions.md lists what can be asked.

        Args:
            question: English of up to 1,000 characters, or a `Query`, or a dict of a query's fields.
            after: The answer that this question follows, so that "and yesterday?" can be read.
            now: When the question is asked; by default the clock. Nothing after a given `now` counts.
            stream: Only what this stream observed.
            llm: An object with `generate(prompt)`, which writes the query for a question that is declined, in
                any language. It is sent the question and the space's names, and never supplies the answer.

        Returns:
            The `value`, a sentence as `text`, the `query` that was run and its `evidence`. If `understood` is
            false, `text` says why, `suggestions` has questions that can be answered, and `recollection`
            has ordinary recall.

        Raises:
            InvalidInput: The question is too long, the query's fields don't go together, or `llm` has no
                method `generate`.
            NotFound: A `Query` has a name that nothing bears.
        """
        if llm is not None and not callable(getattr(llm, "generate", None)):
            raise InvalidInput("llm needs a method generate(prompt), as graphmem.OpenAICompatible has")
        if isinstance(question, Query | Mapping):
            return self._connection.call(ASK, query=question, now=now, stream=stream)
        if after is not None and not isinstance(after, Answer):
            raise InvalidInput("after is the Answer that an earlier call of ask returned")
        earlier = after and after.model_dump(
            mode="json", include=set(Earlier.model_fields), exclude_defaults=True
        )
        answer = self._connection.call(ASK, text=question, after=earlier, now=now, stream=stream)
        if answer.understood or llm is None:
            return answer
        try:
            query = translated(llm, question, self._connection.call(GLOSSARY, text=question, now=now))
            second = self._connection.call(ASK, query=query, now=now, stream=stream)
        except (ModelError, InvalidInput, NotFound, Ambiguous) as error:
            return answer.model_copy(update={"text": f"{answer.text} The model didn't help: {error}"})
        return (
            second if second.understood else second.model_copy(update={"recollection": answer.recollection})
        )
