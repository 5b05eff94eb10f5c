"""Evaluator: the rules that decide how a run ended, where the caller doesn't say."""

import re

from graphmem.core.advice import Outcome
from graphmem.procedural.lessons.recovery import worked_later
from graphmem.procedural.traces.fenced_calls import with_fenced_calls
from graphmem.procedural.traces.message_formats import as_chat
from graphmem.procedural.traces.runs import Run, RunError
from graphmem.procedural.traces.trace import Trace, read_trace

_TIMEOUT = re.compile(r"time[ds]?[ _-]?out|deadline[ _]exceeded", re.IGNORECASE)
_NOT_READ = "The trace was not read: no tool call was recognised in it. Give its calls, or an outcome."


def judged(run: Run) -> tuple[Trace, Outcome]:
    """Reads a run's trace, appends the run's own error to it, and decides the outcome."""
    trace = read_trace(run.trace)
    if run.trace and not trace.calls:
        fenced = read_trace(with_fenced_calls([message for _, message in as_chat(run.trace).items]))
        # Only a failure shows that the replies are output, and not the user's answers to a code sample.
        if fenced.failures:
            fenced.notice, trace = trace.notice, fenced
        elif not (run.outcome or run.error):
            trace.notice = " ".join(filter(None, (_NOT_READ, trace.notice)))
    outcome = run.outcome or evaluate(trace, run.error)
    if run.error:
        trace.end_with(run.error)
    return trace, outcome


def evaluate(trace: Trace, error: RunError | None) -> Outcome:
    """Decides a run's outcome. A failure counts only if no later call of that tool or command worked."""
    if error:
        return Outcome.TIMEOUT if is_timeout(error) else Outcome.ERROR
    if not trace.calls:
        return Outcome.NOT_READ
    last_worked = {call.tool: position for position, call in enumerate(trace.calls) if not call.error}
    standing = [
        (position, call.tool, call.error)
        for position, call in enumerate(trace.calls)
        if call.error and (last_worked.get(call.tool, -1) < position or _still_fails(trace, position))
    ]
    if not standing:
        return Outcome.SUCCESS
    position, tool, last_error = standing[-1]
    if position < len(trace.calls) - 1:
        return Outcome.PARTIAL
    if is_timeout(last_error):
        return Outcome.TIMEOUT
    return Outcome.FAILURE if tool else Outcome.ERROR


def _still_fails(trace: Trace, position: int) -> bool:
    """True if the failed command at `position` never worked later. One that only looks is excused."""
    culprit = trace.calls[position].culprit
    return culprit is not None and not culprit.only_looks and worked_later(trace.calls, position) is None


def is_timeout(error: RunError) -> bool:
    return bool(_TIMEOUT.search(f"{error.error_code} {error.error_category} {error.error_message}"))
