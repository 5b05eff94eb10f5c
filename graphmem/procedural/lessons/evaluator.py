"""Evaluator: the rules that decide how a run ended, where the caller doesn't say."""

import re

from graphmem.core.advice import Outcome
from graphmem.procedural.lessons.recovery import worked_later
from graphmem.procedural.traces.runs import Run, RunError
from graphmem.procedural.traces.trace import Trace, read_trace

_TIMEOUT = re.compile(r"time[ds]?[ _-]?out|deadline[ _]exceeded", re.IGNORECASE)


def judged(run: Run) -> tuple[Trace, Outcome]:
    """Reads a run's trace, appends the run's own error to it, and decides the outcome."""
    trace = read_trace(run.trace)
    outcome = run.outcome or evaluate(trace, run.error)
    if run.error:
        trace.end_with(run.error)
    return trace, outcome


def evaluate(trace: Trace, error: RunError | None) -> Outcome:
    """Decides a run's outcome. A failure counts only if no later call of that tool or command worked."""
    if error:
        return Outcome.TIMEOUT if is_timeout(error) else Outcome.ERROR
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
