"""Reduces an agent's messages and pending call to the tools and checksums that lessons are matched by."""

from graphmem.procedural.lessons.command_wording import checksums, plain_name, program_checksum
from graphmem.procedural.lessons.masking import Masker
from graphmem.procedural.lessons.rules import failure_of
from graphmem.procedural.lessons.word_checksums import fingerprints
from graphmem.procedural.traces.trace import Trace, read_call, read_trace, text_of
from graphmem.retrieval.context.schema import BuildContext, Situation

RECENT_TURNS = 6
MAX_FINGERPRINTS = 512


def situation_of(request: BuildContext, trace: Trace | None = None) -> Situation:
    """Builds a request's situation. Pass `trace` if its messages have been read already."""
    query, trace = request.query, trace or read_trace(request.messages or [], "messages")
    pending = None if request.pending_call is None else read_call(request.pending_call)
    masker = Masker(Trace([*trace.calls, *([pending] if pending else [])], trace.said), query)
    # Another space may keep details or not, whatever this one does.
    detailed = masker.with_details()
    findings = [failure_of(c, c.error, each) for c in trace.calls if c.error for each in (masker, detailed)]
    failed = [key for finding in findings for key in (finding.key, finding.tool_key) if key]
    programs = {plain_name(command) for call in trace.calls for command in call.commands}
    commands = pending.commands if pending else []
    talk = " ".join(text for role, text in reversed(trace.said[-RECENT_TURNS:]) if role != "system")
    values = text_of(list(pending.arguments.values())) if pending else ""
    return Situation(
        tool=pending.tool if pending else None,
        tools_used=sorted({call.tool for call in trace.calls if call.tool} | programs),
        failed=sorted(set(failed)),
        query=fingerprints(query, MAX_FINGERPRINTS),
        talk=fingerprints(talk, MAX_FINGERPRINTS),
        arguments=fingerprints(values, MAX_FINGERPRINTS),
        commands=sorted({each for c in commands for each in (*checksums(c, detailed), program_checksum(c))})
        or None,
    )
