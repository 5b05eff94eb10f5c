"""Public methods of lessons: learn from a run, and list what was learned.

A language model runs here, in the caller's process, before any lock is taken.
"""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from graphmem.core.advice import Advice, Outcome
from graphmem.core.handle import Handle
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.modules import LLM, ReflectorModule
from graphmem.modules.fallback import chosen_model, fallback_warning
from graphmem.procedural.lessons.evaluator import judged
from graphmem.procedural.lessons.schema import LIST_LESSONS, REFLECT, Lesson, Reflect, Reflection
from graphmem.procedural.traces.trace import as_dicts, as_json

TRANSCRIPT_CHARACTERS = 6_000


class LessonMethods(Handle):
    """The methods of `Memory` that learn from an agent's runs."""

    def reflect(
        self,
        task: str,
        trace: Iterable[Any] | None = None,
        outcome: str | bool | None = None,
        error: str | BaseException | Mapping[str, Any] | None = None,
        *,
        id: str | None = None,
        stream: str | None = None,
        actor: str | None = None,
        time: TimeLike | None = None,
        llm: LLM | None = None,
    ) -> Reflection:
        """Learn lessons from one run of an agent, by rules or with a language model.

        If the model fails, the rules take over, the run is kept whole, and the result's `warning` says why.

        Args:
            task: What the agent was asked to do.
            trace: Up to 10,000 messages of OpenAI, Anthropic, Bedrock, Ollama, LangChain, Pydantic AI or
                LlamaIndex. Or steps: dicts with an event_type ("tool_call", "response" or "error") and any of
                content, tool_name, error and event_id. An unknown kind is passed over, with a `UserWarning`.
            outcome: "success" (or True), "failure" (or False), "partial", "timeout" or "error"; by default
                judged from `trace` and `error`, and "not read" if no call is recognised in the trace.
            error: A string, an exception, or a dict of error_code, error_category and error_message,
                or of code, category and message.
            id: Applied once, so a resend is safe. It is also the id of the note that keeps the run.
            stream: The stream of that note; by default none. Lessons belong to no stream.
            actor: Whose run it was.
            time: When the run happened; by default now.
            llm: An object with `generate(prompt)`; by default the model at GRAPHMEM_LLM_URL, if that is set.

        Returns:
            The `outcome`, whether a lesson was `stored`, the `lessons`, and the main lesson's texts.

        Raises:
            InvalidInput: There is no trace, outcome or error; an item of the trace can't be read; or the
                model is not set up correctly.
            Ambiguous: `actor` names several entities.
            Conflict: `id` was already used for other content.
        """
        request = Reflect(
            task=task,
            trace=as_json(as_dicts([] if trace is None else trace, "trace")),
            outcome=outcome,
            error=as_json(error),
            id=id,
            stream=stream,
            actor=actor,
            time=time,
        )
        if model := chosen_model(llm):
            self._consult(model, request)
        learned = self._connection.send(REFLECT, request)
        if notice := (learned.warning or "").removeprefix(request.model_problem or "").strip():
            warnings.warn(notice, stacklevel=2)
        return learned

    def lessons(self) -> Rows[Lesson]:
        """List what has been learned.

        Returns:
            Every reflection and strategy, the most important first.
        """
        return self._connection.rows(LIST_LESSONS)

    def _consult(self, llm: LLM, request: Reflect) -> None:
        trace, outcome = judged(request)
        kind = "success" if outcome == Outcome.SUCCESS and not trace.failures else "failure"
        if outcome == Outcome.NOT_READ or not self._connection.scope.settings.lessons.learns_from(kind):
            return
        run = {
            "task": request.task[:TRANSCRIPT_CHARACTERS],
            "outcome": outcome.value,
            "had_errors": bool(trace.failures),
            "trace": trace.transcript(TRANSCRIPT_CHARACTERS),
        }
        try:
            request.advice = Advice(**ReflectorModule(llm).forward([], [], run))
        # A caller's own client may raise anything, and the run must not be lost to it.
        except Exception as error:
            request.model_problem = fallback_warning(error)
