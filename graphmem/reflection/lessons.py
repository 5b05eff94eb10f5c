"""Storing a run as evidence, and making or strengthening its lessons."""

from typing import Any

from graphmem.model.base import Rows
from graphmem.model.errors import Conflict
from graphmem.model.kinds import EdgeType
from graphmem.model.layers import Layer, MemoryType
from graphmem.model.lessons import LIST_LESSONS, REFLECT, Lesson, Reflect, Reflection, Run
from graphmem.model.notes import NoteRecord
from graphmem.model.operation import Nothing
from graphmem.model.records import Entity
from graphmem.model.runs import Finding, Outcome
from graphmem.reflection.derived import derive, revise, sources_of
from graphmem.reflection.dreaming import refresh_strategy
from graphmem.reflection.evaluator import judged
from graphmem.reflection.masking import Masker
from graphmem.reflection.rules import advised, find
from graphmem.reflection.shelf import DREAMED, FINDINGS, TALLY, Shelf, tally_of
from graphmem.reflection.tally import Tally
from graphmem.reflection.trace import Trace
from graphmem.space.access import Space, handles
from graphmem.space.draft import Draft
from graphmem.space.notes import write_note
from graphmem.space.receipts import Receipts
from graphmem.space.removal import rebuilds, remove_notes
from graphmem.space.snapshot import Snapshot
from graphmem.space.things import obtain

EVIDENCE_TASK = 2_000
EVIDENCE_ERROR = 300
EVIDENCE_ERRORS = 10
# A run with more kinds of failure than this is broken as a whole.
MAX_LESSONS_PER_RUN = 20


@handles(REFLECT)
def reflect(space: Space, request: Reflect) -> Reflection:
    trace, outcome = judged(request)
    settings = space.scope.settings.lessons
    masker = Masker(trace, request.task, (request.actor, request.stream))
    findings = find(request.task, trace, outcome, masker)[:MAX_LESSONS_PER_RUN]
    if request.advice:
        findings = advised(findings, request.advice, request.task, trace, outcome, masker)
    tallies = [Tally.of([finding]) for finding in findings if settings.learns_from(finding.kind)]
    if tallies and tallies[0].importance < settings.min_importance:
        return Reflection(outcome=outcome, warning=request.model_problem, **_verdict(tallies[0]))
    findings = [finding for finding in findings if settings.learns_from(finding.kind)]
    if not findings and not request.model_problem:
        return Reflection(outcome=outcome)
    with space.writing() as draft:
        run = Run.model_construct(**{name: getattr(request, name) for name in Run.model_fields})
        new = Receipts(draft, [request.id]).is_new(request.id, run)
        if new:
            evidence: NoteRecord | None = _keep(draft, request, trace, outcome, findings)
        else:
            evidence = draft.by_id(request.id or "", NoteRecord)
        return _reflection(draft, evidence, outcome, duplicate=not new, warning=request.model_problem)


@handles(LIST_LESSONS)
def list_lessons(space: Space, request: Nothing) -> list[Lesson]:
    with space.reading() as now:
        notes = now.scan(now.view(Shelf).seqs(Layer.RM))
        return sorted((_lesson(now, note) for note in notes), key=lambda lesson: -lesson.importance)


@rebuilds
def rebuild(draft: Draft, note: NoteRecord) -> bool:
    """Work a lesson out again from the evidence that is left. False if there is none."""
    if DREAMED in note.private:
        return refresh_strategy(draft, note)
    tally = tally_of(note)
    runs = sources_of(draft, note) if tally else []
    findings = [found for run in runs for found in _findings(run) if tally and found.key == tally.first.key]
    if not findings:
        return False
    _store(draft, note, Tally.of(findings), max(run.time for run in runs))
    return True


def _keep(draft: Draft, run: Reflect, trace: Trace, outcome: Outcome, findings: list[Finding]) -> NoteRecord:
    time = draft.now if run.time is None else draft.micros(run.time)
    errors = dict.fromkeys(f"{c.tool or 'Run'}: {str(c.error)[:EVIDENCE_ERROR]}" for c in trace.failures)
    properties: dict[str, Any] = {
        "outcome": outcome.value,
        "failed_steps": [call.id for call in trace.failures if isinstance(call.id, str)],
    }
    if run.model_problem:
        properties |= {"model_problem": run.model_problem, "task": run.task, "trace": run.trace}
    evidence = write_note(
        draft,
        "\n".join([run.task[:EVIDENCE_TASK], f"Outcome: {outcome}", *list(errors)[:EVIDENCE_ERRORS]]),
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
        tally = Tally.of([finding])
        kind = MemoryType.REFLECTION if finding.kind == "failure" else MemoryType.STRATEGY
        note = derive(draft, _id(finding), tally.text, kind, run.time)
    elif known := tally_of(note):
        tally = known
        tally.add(finding)
    else:
        raise Conflict(f"id {note.id!r} is a lesson's, but another note has it; forget that note")
    draft.link(note.seq, EdgeType.DERIVED_FROM, run.seq, run.time)
    _store(draft, note, tally, max(note.time, run.time))


def _store(draft: Draft, note: NoteRecord, tally: Tally, time: int) -> None:
    before = tally_of(note)
    corrected = before is not None and before.text != note.text
    note = revise(draft, note, note.text if corrected else tally.text, tally.importance, time)
    note.tags = tally.tags
    note.properties |= {"confidence": tally.confidence, "runs": tally.runs, "times": tally.times}
    note.private[TALLY] = tally.model_dump(mode="json")
    for strategy in draft.nodes(draft.neighbours(note.seq, EdgeType.DERIVED_FROM, incoming=True)):
        is_dreamed = isinstance(strategy, NoteRecord) and DREAMED in strategy.private
        if is_dreamed and not refresh_strategy(draft, strategy):
            remove_notes(draft, [strategy.seq])


def _reflection(space: Snapshot, run: NoteRecord | None, outcome: Outcome, **fields: Any) -> Reflection:
    ids = [_id(finding) for finding in _findings(run)] if run else []
    found = space.by_ids(ids)
    notes = [found[id_] for id_ in ids if id_ in found]
    if main := notes and tally_of(notes[0]):
        fields |= {"stored": True, "lesson_id": notes[0].id, **_verdict(main)}
    lessons = Rows(_lesson(space, note) for note in notes)
    return Reflection(outcome=outcome, run_id=run.id if run else None, lessons=lessons, **fields)


def _verdict(tally: Tally) -> dict[str, Any]:
    names = ("reflection_text", "strategy_text", "importance", "confidence", "tags")
    return {name: getattr(tally, name) for name in names}


def _lesson(space: Snapshot, note: NoteRecord) -> Lesson:
    tally, is_strategy = tally_of(note), note.memory_type == MemoryType.STRATEGY
    return Lesson(
        lesson_id=note.id,
        memory_type=MemoryType(note.memory_type),
        text=note.text,
        reflection_text=tally.reflection_text if tally else "" if is_strategy else note.text,
        strategy_text=tally.strategy_text if tally else note.text if is_strategy else "",
        importance=note.importance,
        confidence=tally.confidence if tally else None,
        tags=note.tags,
        runs=tally.runs if tally else 0,
        times=tally.times if tally else 0,
        time=space.when(note.time),
    )


def _findings(run: NoteRecord) -> list[Finding]:
    return [Finding.model_validate(finding) for finding in run.private.get(FINDINGS, [])]


def _id(finding: Finding) -> str:
    return f"lesson-{finding.key}"
