"""Storing a run as evidence, and making or strengthening its lessons."""

from typing import Any

from graphmem.core.advice import Outcome
from graphmem.core.errors import Conflict
from graphmem.core.kinds import EdgeType
from graphmem.core.memory_types import Layer, MemoryType
from graphmem.core.models import Rows
from graphmem.core.operation import Nothing
from graphmem.core.records import Entity, NoteRecord
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import obtain
from graphmem.engine.transactions.receipts import Receipts
from graphmem.engine.transactions.removal import remove_notes
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.procedural.lessons.aggregation import Aggregate
from graphmem.procedural.lessons.evaluator import judged
from graphmem.procedural.lessons.findings import Finding
from graphmem.procedural.lessons.masking import Masker
from graphmem.procedural.lessons.note_index import AGGREGATE, DREAMED, FINDINGS, NoteIndex, aggregate_of
from graphmem.procedural.lessons.rules import advised, find
from graphmem.procedural.lessons.schema import Lesson, Reflect, Reflection
from graphmem.procedural.lessons.strategies import refresh_strategy
from graphmem.procedural.traces.runs import Run
from graphmem.procedural.traces.trace import Trace
from graphmem.semantic.notes.derived import derive, revise, sources_of
from graphmem.semantic.notes.writing import write_note

EVIDENCE_TASK = 2_000
EVIDENCE_ERROR = 300
EVIDENCE_ERRORS = 10
# A run with more kinds of failure than this is broken as a whole.
MAX_LESSONS_PER_RUN = 20


def reflect(space: Space, request: Reflect) -> Reflection:
    trace, outcome = judged(request)
    settings = space.scope.settings.lessons
    masker = Masker(trace, request.task, (request.actor, request.stream))
    masker = masker.with_details() if settings.keep_details else masker
    warning = " ".join(filter(None, (request.model_problem, trace.notice))) or None
    findings = find(request.task, trace, outcome, masker)[:MAX_LESSONS_PER_RUN]
    if request.advice:
        findings = advised(findings, request.advice, request.task, trace, outcome, masker)
    aggregates = [Aggregate.of([finding]) for finding in findings if settings.learns_from(finding.kind)]
    if aggregates and aggregates[0].importance < settings.min_importance:
        return Reflection(outcome=outcome, warning=warning, **_verdict(aggregates[0]))
    findings = [finding for finding in findings if settings.learns_from(finding.kind)]
    if not findings and not request.model_problem:
        return Reflection(outcome=outcome, warning=warning)
    with space.writing() as draft:
        run = Run.model_construct(**{name: getattr(request, name) for name in Run.model_fields})
        new = Receipts(draft, [request.id]).is_new(request.id, run)
        if new:
            evidence: NoteRecord | None = _keep(
                draft, request, trace, outcome, _folded(draft, findings), masker
            )
        else:
            evidence = draft.by_id(request.id or "", NoteRecord)
        return _reflection(draft, evidence, outcome, duplicate=not new, warning=warning)


def list_lessons(space: Space, request: Nothing) -> list[Lesson]:
    with space.reading() as snapshot:
        notes = snapshot.scan(snapshot.view(NoteIndex).seqs(Layer.RM))
        return sorted((_lesson(snapshot, note) for note in notes), key=lambda lesson: -lesson.importance)


def rebuild_lesson(draft: Draft, note: NoteRecord) -> bool:
    """Work a lesson out again from the evidence that is left. False if there is none."""
    if DREAMED in note.private:
        return refresh_strategy(draft, note)
    aggregate = aggregate_of(note)
    runs = sources_of(draft, note) if aggregate else []
    findings = [
        found for run in runs for found in _findings(run) if aggregate and found.key == aggregate.first.key
    ]
    if not findings:
        return False
    _store(draft, note, Aggregate.of(findings), max(run.time for run in runs))
    return True


def _folded(draft: Draft, findings: list[Finding]) -> list[Finding]:
    """Files a command's failure under its tool's key, if the space already has a lesson with that key."""
    older = draft.by_ids(f"lesson-{finding.tool_key}" for finding in findings if finding.tool_key)
    folded: dict[str, Finding] = {}
    for finding in findings:
        if f"lesson-{finding.tool_key}" in older:
            finding = finding.model_copy(update={"key": finding.tool_key})
        if finding.key in folded:
            folded[finding.key].times += finding.times
        folded.setdefault(finding.key, finding)
    return list(folded.values())


def _keep(
    draft: Draft, run: Reflect, trace: Trace, outcome: Outcome, findings: list[Finding], masker: Masker
) -> NoteRecord:
    time = draft.now if run.time is None else draft.micros(run.time)
    errors = list(dict.fromkeys((call.tool or "Run", str(call.error)) for call in trace.failures))
    told = [
        f"{tool}: {masker.without_secrets(error)[:EVIDENCE_ERROR]}"
        for tool, error in errors[:EVIDENCE_ERRORS]
    ]
    # What a finding quotes stands in the text too, so that forgetting by words finds the run.
    told += [f"User: {finding.problem}" for finding in findings if finding.is_correction]
    properties: dict[str, Any] = {
        "outcome": outcome.value,
        "failed_steps": [call.id for call in trace.failures if isinstance(call.id, str)],
    }
    if run.model_problem:
        properties |= {"model_problem": run.model_problem, "task": run.task, "trace": run.trace}
    evidence = write_note(
        draft,
        "\n".join([run.task[:EVIDENCE_TASK], f"Outcome: {outcome}", *dict.fromkeys(told)]),
        id=run.id,
        time=time,
        actor=run.actor,
        about=[obtain(draft, Entity, run.actor, time).seq] if run.actor else [],
        properties=properties,
        private={FINDINGS: [finding.model_dump(mode="json", exclude_defaults=True) for finding in findings]},
    )
    if run.stream is not None:
        # It belongs to the stream, but is no turn of it.
        evidence.stream, evidence.stream_number = run.stream, draft.edit_stream(run.stream).number
    draft.look_up_ids(map(_id, findings))
    for finding in findings:
        _learn(draft, finding, evidence)
    return evidence


def _learn(draft: Draft, finding: Finding, run: NoteRecord) -> None:
    note = draft.by_id(_id(finding), NoteRecord)
    if note is None:
        aggregate = Aggregate.of([finding])
        kind = MemoryType.REFLECTION if finding.kind == "failure" else MemoryType.STRATEGY
        note = derive(draft, _id(finding), aggregate.text, kind, run.time)
    elif known := aggregate_of(note):
        aggregate = known
        aggregate.add(finding)
    else:
        raise Conflict(f"id {note.id!r} is a lesson's, but another note has it; forget that note")
    draft.link(note.seq, EdgeType.DERIVED_FROM, run.seq, run.time)
    _store(draft, note, aggregate, max(note.time, run.time))


def _store(draft: Draft, note: NoteRecord, aggregate: Aggregate, time: int) -> None:
    before = aggregate_of(note)
    corrected = before is not None and before.text != note.text
    note = revise(draft, note, note.text if corrected else aggregate.text, aggregate.importance, time)
    note.tags = aggregate.tags
    note.properties |= {"confidence": aggregate.confidence, "runs": aggregate.runs, "times": aggregate.times}
    note.private[AGGREGATE] = aggregate.model_dump(mode="json")
    for strategy in draft.nodes(draft.neighbours(note.seq, EdgeType.DERIVED_FROM, incoming=True)):
        is_dreamed = isinstance(strategy, NoteRecord) and DREAMED in strategy.private
        if is_dreamed and not refresh_strategy(draft, strategy):
            remove_notes(draft, [strategy.seq])


def _reflection(snapshot: Snapshot, run: NoteRecord | None, outcome: Outcome, **fields: Any) -> Reflection:
    ids = [_id(finding) for finding in _findings(run)] if run else []
    found = snapshot.by_ids(ids)
    notes = [found[id_] for id_ in ids if id_ in found]
    if main := notes and aggregate_of(notes[0]):
        fields |= {"stored": True, "lesson_id": notes[0].id, **_verdict(main)}
    lessons = Rows(_lesson(snapshot, note) for note in notes)
    return Reflection(outcome=outcome, run_id=run.id if run else None, lessons=lessons, **fields)


def _verdict(aggregate: Aggregate) -> dict[str, Any]:
    names = ("reflection_text", "strategy_text", "importance", "confidence", "tags")
    return {name: getattr(aggregate, name) for name in names}


def _lesson(snapshot: Snapshot, note: NoteRecord) -> Lesson:
    aggregate, is_strategy = aggregate_of(note), note.memory_type == MemoryType.STRATEGY
    return Lesson(
        lesson_id=note.id,
        memory_type=MemoryType(note.memory_type),
        text=note.text,
        reflection_text=aggregate.reflection_text if aggregate else "" if is_strategy else note.text,
        strategy_text=aggregate.strategy_text if aggregate else note.text if is_strategy else "",
        importance=note.importance,
        confidence=aggregate.confidence if aggregate else None,
        tags=note.tags,
        runs=aggregate.runs if aggregate else 0,
        times=aggregate.times if aggregate else 0,
        time=snapshot.when(note.time),
    )


def _findings(run: NoteRecord) -> list[Finding]:
    return [Finding.model_validate(finding) for finding in run.private.get(FINDINGS, [])]


def _id(finding: Finding) -> str:
    return f"lesson-{finding.key}"
