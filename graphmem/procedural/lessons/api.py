"""Public methods of reflection: learn lessons, build a prompt's context, and run maintenance.

Language models and token counters run here, before any lock is taken.
"""

import logging
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from graphmem.core.advice import Advice, Outcome
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Handle, connection_of
from graphmem.core.models import Rows
from graphmem.core.times import TimeLike
from graphmem.modules import LLM, OpenAICompatible, ReflectorModule, SummariserModule
from graphmem.procedural.lessons.evaluator import judged
from graphmem.procedural.lessons.schema import (
    CONTEXT,
    DUE_SUMMARIES,
    LIST_LESSONS,
    MAINTAIN,
    MATCH_LESSONS,
    MIN_RELEVANCE,
    REFLECT,
    RELEVANT_LINES,
    BuildContext,
    Context,
    ContextPart,
    Cycle,
    Lesson,
    Maintain,
    Maintained,
    Reflect,
    Reflection,
)
from graphmem.procedural.traces.trace import as_dicts, as_json
from graphmem.retrieval.context.budget import estimate_tokens, fit
from graphmem.retrieval.context.situation import situation_of

TRANSCRIPT_CHARACTERS = 6_000
_PROBLEM_CHARACTERS = 400
_log = logging.getLogger("graphmem")


class LessonMethods(Handle):
    """The methods of `Memory` that learn from an agent's runs, build context and do maintenance."""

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
                judged from `trace` and `error`.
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
        if model := _model(llm):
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
        lessons_from: "LessonMethods | None" = None,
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
            lessons_from: A handle on another space, whose lessons are added.
            counter: Gives the number of tokens in a text; by default they are estimated.
            now: The present, for recency and relative dates; by default the clock.

        Returns:
            The parts that fit. Use its `text`, `system_prompt`, `as_messages()` or `add_lessons(prompt)`.

        Raises:
            InvalidInput: A message or `pending_call` can't be read, `lessons_from` is not a handle, or
                `session` and `stream` differ.
        """
        if lessons_from is not None and not isinstance(lessons_from, LessonMethods):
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
            fit=lessons_from is None and counter is None,
            now=now,
        )
        context = self._connection.send(CONTEXT, request)
        if context.warning:
            warnings.warn(context.warning, stacklevel=2)
        if request.fit:
            return context
        parts = self._with_shared(context, lessons_from, request) if lessons_from else context.parts
        built = fit(
            parts, request.budget, self._connection.scope.settings.lessons, counter or estimate_tokens
        )
        return built.model_copy(update={"warning": context.warning})

    def maintain(
        self,
        *,
        cycle: Cycle = "daily",
        max_age_days: float | None = None,
        max_notes: int | None = None,
        thin_after_days: float | None = None,
        drop_after_days: float | None = None,
        dry_run: bool = False,
        now: TimeLike | None = None,
        llm: LLM | None = None,
    ) -> Maintained:
        """Run maintenance on the space. A second run finds nothing left to do.

        If the model fails, the rules write the summaries, and the result's `warning` says why.

        Args:
            cycle: "hourly" expires sensory notes and writes summaries. "daily" also decays importance, and
                dreams: it makes strategies of recurring failures and concepts of related things.
            max_age_days: Prune the notes that have gone unused for longer; by default none.
            max_notes: Prune the lowest-scoring notes past this many; by default none. Pruning of either kind
                spares profiles, summaries and lessons.
            thin_after_days: Keep of older readings only each hour's first and last, and the figures that
                `measure` gives; by default all are kept.
            drop_after_days: Forget older observations, with the notes that they carried; by default none.
            dry_run: Report what would be done, but change nothing and call no model.
            now: The present, for ages and expiry; by default the clock.
            llm: An object with `generate(prompt)`; by default the model at GRAPHMEM_LLM_URL, if that is set.

        Returns:
            The numbers `expired`, `decayed`, `thinned` and `dropped`, and the ids of the `summaries`,
            `strategies`, `concepts` and `pruned` notes.

        Raises:
            InvalidInput: The model is not set up correctly.
        """
        request = Maintain(
            cycle=cycle,
            max_age_days=max_age_days,
            max_notes=max_notes,
            thin_after_days=thin_after_days,
            drop_after_days=drop_after_days,
            dry_run=dry_run,
            now=now,
        )
        model, warning = None if dry_run else _model(llm), None
        if model:
            request.summaries, warning = self._summaries(model, request)
        return self._connection.send(MAINTAIN, request).model_copy(update={"warning": warning})

    def _consult(self, llm: LLM, request: Reflect) -> None:
        trace, outcome = judged(request)
        kind = "success" if outcome == Outcome.SUCCESS and not trace.failures else "failure"
        if not self._connection.scope.settings.lessons.learns_from(kind):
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
            request.model_problem = _warn(error)

    def _summaries(self, llm: LLM, request: Maintain) -> tuple[dict[str, str], str | None]:
        texts: dict[str, str] = {}
        for due in self._connection.call(DUE_SUMMARIES, now=request.now):
            try:
                texts[due.id] = SummariserModule(llm).forward([], [], {"text": due.text})["summary"]
            except Exception as error:
                return texts, _warn(error)
        return texts, None

    def _with_shared(self, own: Context, other: Handle, request: BuildContext) -> list[ContextPart]:
        limit = self._connection.scope.settings.lessons.parts.max_lessons
        shared = connection_of(other).call(
            MATCH_LESSONS,
            situation=situation_of(request),
            limit=limit,
            stream=request.stream,
            now=request.now,
        )
        # The same failure has the same id in every space. Other ids are alike only by chance.
        lessons: dict[str, ContextPart] = {}
        for part in sorted([*own.lessons, *shared], key=lambda part: -part.score):
            lessons.setdefault(part.id if part.id and part.id.startswith("lesson-") else part.text, part)
        return [*(part for part in own.parts if part.section != "lessons"), *list(lessons.values())[:limit]]


def _model(llm: LLM | None) -> LLM | None:
    if llm is not None and not callable(getattr(llm, "generate", None)):
        raise InvalidInput("llm needs a method generate(prompt), as graphmem.OpenAICompatible has")
    return OpenAICompatible.from_environment() if llm is None else llm


def _warn(error: Exception) -> str:
    cause = (str(error) or type(error).__name__)[:_PROBLEM_CHARACTERS].encode(errors="replace").decode()
    warning = f"The rules were used instead of the language model. {cause}"
    _log.warning(warning)
    return warning
