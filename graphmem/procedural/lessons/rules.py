"""The rule-based reflector: which call failed, how, how often, and what the run did next that worked."""

import hashlib
import re
from itertools import groupby
from textwrap import shorten

from graphmem.core.advice import Advice, Outcome
from graphmem.procedural.lessons.command_wording import (
    checksums,
    command_text,
    plain_name,
    program_checksum,
    step_text,
)
from graphmem.procedural.lessons.corrections import Correction, corrections_in, was_objected_to
from graphmem.procedural.lessons.credentials import MASK
from graphmem.procedural.lessons.evaluator import is_timeout
from graphmem.procedural.lessons.findings import Finding, Recovery
from graphmem.procedural.lessons.masking import MAX_TEXT, Masker, is_argument_name
from graphmem.procedural.lessons.recovery import Edit, mending, worked_later
from graphmem.procedural.lessons.word_checksums import fingerprints
from graphmem.procedural.traces.command_lines import Command
from graphmem.procedural.traces.runs import RunError
from graphmem.procedural.traces.trace import Call, Trace
from graphmem.procedural.traces.vocabulary import parts

MAX_PROBLEM = 160
MAX_PATH = 5
MAX_DETOUR = 3
LOOP_CALLS = 3
# A masked error with fewer words, such as "KeyError: …", says nothing by itself.
TELLING_WORDS = 3
_PREFIX = re.compile(
    r"^\W*(?:tool )?(?:error|exception|failed|failure|fatal)\s*[:!\]>–—-]+\s*", re.IGNORECASE
)


def find(task: str, trace: Trace, outcome: Outcome, masker: Masker) -> list[Finding]:
    """Returns the user's corrections, then each kind of failure by frequency, or else the clean success."""
    kinds: dict[str, Finding] = {}
    # The failure whose sequel shows the way out: the last that was retried with success, or else the first.
    telling: dict[str, int] = {}
    last_worked = {call.tool: at for at, call in enumerate(trace.calls) if call.tool and not call.error}
    for position, call in enumerate(trace.calls):
        # Finding that a file isn't there, on the way to success, teaches nothing.
        was_looking = outcome == Outcome.SUCCESS and call.culprit is not None and call.culprit.only_looks
        if call.error and not (was_looking and worked_later(trace.calls, position) is None):
            finding = failure_of(call, call.error, masker)
            if earlier := kinds.get(finding.key):
                finding.times += earlier.times
            if not earlier or (
                worked_later(trace.calls, position)
                if call.culprit
                else position < last_worked.get(call.tool or "", -1)
            ):
                telling[finding.key] = position
            kinds[finding.key] = finding
    is_objected = was_objected_to(trace)
    is_sound = outcome in (Outcome.SUCCESS, Outcome.PARTIAL) and not is_objected
    for key, position in telling.items():
        finding, calls = kinds[key], trace.calls
        if calls[position].culprit:
            recovery = _command_recovery(calls, position, masker)
        else:
            recovery = _recovery(calls[position], calls[position + 1 :])
        if recovery and (not is_sound or (outcome == Outcome.PARTIAL and not recovery.retried)):
            finding.withholds = True
        elif recovery and _only_edits(calls, position, masker):
            finding.withholds = True
            if len(re.findall(r"[^\W\d]{2,}", finding.problem)) < TELLING_WORDS:
                del kinds[key]
        else:
            finding.recovery = recovery
    findings = sorted(kinds.values(), key=lambda finding: -finding.times)
    if not telling and not (is_objected and outcome == Outcome.SUCCESS):
        findings = _without_errors(trace, outcome)
    corrected = (_of_correction(correction, trace, masker) for correction in corrections_in(trace))
    findings = [*{finding.key: finding for finding in corrected}.values(), *findings]
    task_fingerprints = fingerprints(masker.mask(task))
    return [finding.model_copy(update={"fingerprints": task_fingerprints}) for finding in findings]


def advised(
    findings: list[Finding], advice: Advice, task: str, trace: Trace, outcome: Outcome, masker: Masker
) -> list[Finding]:
    """Adds a model's advice, masked, to the main finding, or makes a finding if the rules gave none."""
    tags = [masker.mask(tag) for tag in advice.tags]
    general = advice.model_copy(
        update={
            "reflection_text": masker.mask(advice.reflection_text, keep_counts=True).ljust(10, "."),
            "strategy_text": masker.mask(advice.strategy_text, keep_counts=True).ljust(10, "."),
            "tags": [tag for tag in tags if tag and MASK not in tag],
        }
    )
    corrections = [finding for finding in findings if finding.is_correction]
    findings = findings[len(corrections) :]
    if not findings and was_objected_to(trace):
        return corrections
    if not findings:
        # A model words the same run differently each time, so the key comes from the run.
        path, masked = _path(trace), masker.mask(task)
        findings = [
            Finding(
                key=key_of(outcome, *path, *parts(masked)),
                kind="success" if outcome == Outcome.SUCCESS else "failure",
                tool=path[-1] if path else None,
                fingerprints=fingerprints(masked),
            )
        ]
    return [*corrections, findings[0].model_copy(update={"advice": general}), *findings[1:]]


def _problem(call: Call, error: RunError, masker: Masker, is_output: bool = False) -> str:
    """How a call failed, in words that are the same whatever its arguments were."""
    first_line = _PREFIX.sub("", error.error_message.strip())[:MAX_TEXT].split("\n")[0]
    masked = (masker.mask_output if is_output else masker.mask)(first_line, call).rstrip(". ")
    message = shorten(masked, MAX_PROBLEM, placeholder=MASK) if " " in masked else masked[:MAX_PROBLEM]
    code = masker.code(error.error_code)
    if code and code not in message:
        return f"{message} ({code})" if message else code
    return message or masker.code(error.error_category) or "no reason given"


def failure_key(tool: str | None, problem: str) -> str:
    return key_of("failure", tool or "", *parts(problem))


def failure_of(call: Call, error: RunError, masker: Masker) -> Finding:
    problem, command = _problem(call, error, masker, is_output=bool(call.culprit)), call.culprit
    # With details, a failure is the same at another line or with another count.
    words = [word for word in parts(problem) if not (masker.keeps_details and word.isdigit())]
    finding = Finding(
        key=key_of("failure", call.tool or "", *words),
        kind="failure",
        tool=call.tool,
        problem=problem,
        category=masker.code(error.error_category) or ("timeout" if is_timeout(error) else None),
    )
    if command:
        finding.command, finding.checksums = command_text(command, masker), checksums(command, masker)
        finding.program = None if (name := plain_name(command)) == MASK else name
        finding.key = key_of("command", *map(str, finding.checksums), *words)
        if call.plain_error and not masker.keeps_details:
            finding.tool_key = failure_key(call.tool, _problem(call, call.plain_error, masker))
    return finding


def _of_correction(correction: Correction, trace: Trace, masker: Masker) -> Finding:
    command, quote = correction.command, correction.quote.replace("`", "")
    # A program's name is no value, though a capital would make it look like one.
    programs = {
        word for call in trace.calls for each in call.commands for word in (each.program, *each.launcher)
    }
    quote = re.sub(r"(?<= )[A-Z]\w+", lambda m: m[0].lower() if m[0].lower() in programs else m[0], quote)
    quote = masker.mask(masker.without_secrets(quote))
    name = plain_name(command) if command else correction.call.tool or ""
    finding = Finding(
        key=key_of("correction", name, *parts(quote)),
        kind="failure",
        tool=correction.call.tool,
        problem=quote,
        is_correction=True,
    )
    if command:
        finding.command, finding.program = f"`{name}`", None if name == MASK else name
        finding.checksums = (
            (program_checksum(command),) if correction.is_of_program else checksums(command, masker)[:1]
        )
    return finding


def _only_edits(calls: list[Call], position: int, masker: Masker) -> bool:
    """True if all that a lesson could tell of a command's cure is "edit a file, then run it again"."""
    failed = calls[position].culprit
    if masker.keeps_details or failed is None or (mended := mending(calls, position)) is None:
        return False
    edits = [
        isinstance(step, Edit) or (isinstance(step, Command) and bool(step.edits)) for step in mended.steps
    ]
    return bool(edits) and all(edits) and mended.retry.job == failed.job


def _command_recovery(calls: list[Call], position: int, masker: Masker) -> Recovery | None:
    failed, mended = calls[position].culprit, mending(calls, position)
    if failed is None or mended is None:
        return None
    steps = list(dict.fromkeys(step_text(step, masker) for step in mended.steps))
    if mended.retry.text == failed.text:
        steps.append("run it again")
    elif (retry := command_text(mended.retry, masker)) == command_text(failed, masker):
        steps.append("run it with other arguments")
    else:
        steps.append(f"run {retry}")
    return Recovery(retried=True, steps=tuple(steps))


def _recovery(failed: Call, later: list[Call]) -> Recovery | None:
    between: dict[str, None] = {}
    for call in later:
        if call.error or not call.tool:
            continue
        if call.tool == failed.tool:
            names = failed.arguments | call.arguments
            changed = [name for name in names if failed.arguments.get(name) != call.arguments.get(name)]
            return Recovery(
                retried=True,
                called=tuple(between)[-MAX_DETOUR:],
                changed=tuple(sorted({name if is_argument_name(name) else "input" for name in changed})),
            )
        between[call.tool] = None
    return Recovery(retried=False, called=tuple(between)[:MAX_DETOUR]) if between else None


def _without_errors(trace: Trace, outcome: Outcome) -> list[Finding]:
    path = _path(trace)
    if outcome == Outcome.SUCCESS:
        # Keyed by where the run ended, since a key for each route would make a lesson of nearly every run.
        shown = _path_of_commands(trace) or path
        return (
            [Finding(key=key_of("success", path[-1]), kind="success", tool=path[-1], path=shown)]
            if path
            else []
        )
    for (tool, _), repeats in groupby(trace.calls, lambda call: (call.tool, call.arguments)):
        if len(list(repeats)) >= LOOP_CALLS:
            problem = "the same call was repeated with no progress"
            return [Finding(key=failure_key(tool, problem), kind="failure", tool=tool, problem=problem)]
    if outcome == Outcome.TIMEOUT and path:
        key, problem = failure_key(path[-1], "timeout"), "the run timed out at this call"
        return [Finding(key=key, kind="failure", tool=path[-1], problem=problem, category="timeout")]
    return []


def _path(trace: Trace) -> tuple[str, ...]:
    return tuple(tool for tool, _ in groupby(call.tool for call in trace.calls) if tool)[-MAX_PATH:]


def _path_of_commands(trace: Trace) -> tuple[str, ...]:
    names = (
        name
        for call in trace.calls
        for name in (
            [plain_name(c) for c in call.commands if not c.only_looks] if call.commands else [call.tool]
        )
    )
    return tuple(name for name, _ in groupby(names) if name)[-MAX_PATH:]


def key_of(*words: str) -> str:
    return hashlib.blake2b(" ".join(words).encode(errors="replace"), digest_size=8).hexdigest()
