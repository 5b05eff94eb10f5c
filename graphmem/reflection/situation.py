"""Situation: what an agent is doing, reduced in the caller's process to what lessons are matched by."""

from graphmem.reflection.fingerprints import fingerprints
from graphmem.reflection.masking import Masker
from graphmem.reflection.rules import failure_key, problem_of
from graphmem.reflection.schema import BuildContext, Situation
from graphmem.reflection.trace import Trace, read_call, read_trace, text_of

RECENT_TURNS = 6
MAX_FINGERPRINTS = 512


def situation_of(request: BuildContext) -> Situation:
    query, trace = request.query, read_trace(request.messages or [], "messages")
    pending = None if request.pending_call is None else read_call(request.pending_call)
    masker = Masker(Trace([*trace.calls, *([pending] if pending else [])], trace.said), query)
    failed = [failure_key(c.tool, problem_of(c, c.error, masker)) for c in trace.calls if c.error]
    talk = " ".join(text for role, text in reversed(trace.said[-RECENT_TURNS:]) if role != "system")
    values = text_of(list(pending.arguments.values())) if pending else ""
    return Situation(
        tool=pending.tool if pending else None,
        tools_used=sorted({call.tool for call in trace.calls if call.tool}),
        failed=sorted(set(failed)),
        query=fingerprints(query, MAX_FINGERPRINTS),
        talk=fingerprints(talk, MAX_FINGERPRINTS),
        arguments=fingerprints(values, MAX_FINGERPRINTS),
    )
