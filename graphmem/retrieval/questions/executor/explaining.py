"""Answers about causes and routines, and the summary of a period."""

from collections import Counter
from datetime import time, timedelta

import numpy as np

from graphmem.core.records import NOWHERE, Entity, Event
from graphmem.core.times import MINUTE
from graphmem.core.values import fold
from graphmem.episodic.causes.chronicle import changes_of
from graphmem.episodic.causes.edges import causes_between
from graphmem.episodic.causes.routines import routine_results, routines_of
from graphmem.episodic.causes.schema import Cause, Explanation, Link, Routine
from graphmem.episodic.causes.why import Moment, explain
from graphmem.episodic.episodes import history_pages as pages
from graphmem.episodic.history.kinds import IN_USE, everyday_word, states_meant
from graphmem.episodic.history.plan import Match, When, matching
from graphmem.episodic.history.routine_spans import occurrences_until_now
from graphmem.episodic.history.schema import Span
from graphmem.episodic.history.selecting import Select
from graphmem.episodic.history.span_table import ORIGIN, SOURCE, START, STEP
from graphmem.episodic.history.windows import Windows
from graphmem.episodic.prediction.schema import Unusual
from graphmem.episodic.prediction.unusual import unusual
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.lowering import check_recorded, coverage_remarks, found_by
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.wording import counted, listed, shown
from graphmem.retrieval.questions.schema import Query

# Where no effect is known, what came this soon after most of so many occasions is told, as no more than that.
SOON, FOLLOWING_SHARE, LEAST_OCCASIONS = MINUTE, 0.6, 5
# How many totals and oddities a summary tells, and the longest period that it is made for.
TOLD, LONGEST_SUMMARY = 5, timedelta(days=366)


def cause(scene: Scene, query: Query) -> Result:
    """Explains the last occurrence that the filters match, or with pick="usual" lists the known causes."""
    _check_whole_space(scene)
    if query.pick == "usual":
        known = causes_between(scene.snapshot, _events_meant(scene, query), None)
        if not known:
            raise Declined("Why that happens is not known")
        said = "; ".join(f"“{each.effect}” is caused by “{each.cause}”{_basis(each)}" for each in known)
        return Result(list(dict.fromkeys(each.cause for each in known)), said)
    events = scene.named(query.events, Event)
    if events and query.edge == "end":
        raise Declined("Why an event ends is not known")
    if len(events) == 1 and events[0].routine == NOWHERE and not len(scene.steps.event(events[0].seq)):
        # It is known only from a stated cause.
        return _explained([explain(scene, Moment(events[0].seq))], [])
    spans = found_by(scene, query.model_copy(update={"pick": None})).spans
    if not len(spans):
        raise Declined(
            f"The record doesn't show that{wording.period(scene, query)}, so there is no cause to tell"
        )
    last = spans.taking([int(spans[ORIGIN].argmax())])
    source, start = last.sources[last[SOURCE].item()], last[ORIGIN].item()
    if source.kind == "event":
        moments = [Moment(e.seq, start, last[STEP].item()) for e in events if e.label == source.label]
    else:
        moments = _changes_at(scene, source.entity, start)
    return _explained([explain(scene, moment) for moment in moments], scene.evidence(last))


def effects(scene: Scene, query: Query) -> Result:
    _check_whole_space(scene)
    causes = _events_meant(scene, query)
    if known := causes_between(scene.snapshot, None, causes):
        said = "; ".join(f"“{each.cause}” causes “{each.effect}”{_basis(each)}" for each in known)
        return Result(list(dict.fromkeys(each.effect for each in known)), said)
    times = np.unique(
        np.concatenate([scene.all.times[:0], *(scene.of(scene.steps.event(s)).times for s in causes)])
    )
    subjects, counts = {scene.snapshot.thing(seq).subject for seq in causes} - {NOWHERE}, Counter[str]()
    for event in scene.snapshot.nodes(scene.steps.keys(pages.EVENTS)):
        if event.seq not in causes and event.subject not in subjects:
            later = scene.of(scene.steps.event(event.seq)).times
            follows = later.searchsorted(times + SOON) > later.searchsorted(times, side="right")
            counts[event.label] = int(follows.sum())
    usual = {label: n for label, n in counts.most_common(TOLD) if n >= FOLLOWING_SHARE * len(times)}
    if not usual or len(times) < LEAST_OCCASIONS:
        raise Declined("What that brings about is not known")
    said = listed([f"“{label}” ({n:,} of {len(times):,} times)" for label, n in usual.items()])
    return Result(list(usual), f"it isn't known to cause anything, but within a minute usually comes {said}")


def routines(scene: Scene, query: Query) -> Result:
    """Lists the routines, or for some hours or a name gives their steps in order."""
    _check_whole_space(scene)
    every, names = routine_results(scene), {event.label for event in scene.named(query.events, Event)}
    if not every:
        raise Declined("No routine has been learned; `learn` finds them once something has recurred")
    found = [each for each in every if _fits(each, query) and (not names or each.label in names)]
    if not found:
        raise Declined("No routine is known for that")
    found.sort(key=lambda each: _since(each.start, query.hours[0] if query.hours else time(4)))
    steps = list(dict.fromkeys(step for each in found for step in each.steps))
    value = steps if query.hours or names else [each.label for each in found]
    return Result(value, "; ".join(map(_routine, found)))


def summary(scene: Scene, query: Query) -> Result:
    """Tells a period's routines, oddities and totals. Its value is the routines, in order of time."""
    _check_whole_space(scene)
    since, until = scene.period(query)
    until = min(until, scene.now + 1)
    if query.since is None or scene.snapshot.when(until) - scene.snapshot.when(since) > LONGEST_SUMMARY:
        raise Declined("A summary is of a period of up to a year")
    check_recorded(scene, Windows.of(since, until), scene.running)
    done = sorted(
        (start, concept.label)
        for concept, routine in routines_of(scene.snapshot)
        for start in occurrences_until_now(scene, routine)[0].tolist()
        if since <= start < until
    )
    counts = Counter(label for _, label in done)
    firsts = {label: scene.snapshot.when(start) for start, label in reversed(done)}
    told = [
        f"“{label}” {f'at {firsts[label]:%H:%M}' if n == 1 else counted(n, 'time')}"
        for label, n in counts.items()
    ]
    odd = unusual(scene.space, Unusual(since=query.since, until=scene.snapshot.when(until)))
    reasons = "; ".join(item.reason.rstrip(".") for item in odd.items[:TOLD])
    remarks = [
        *([] if odd.warning else [f"Unusual: {reasons}." if reasons else "Nothing was unusual."]),
        *_totals(scene, When(since, until)),
        *coverage_remarks(scene, Windows.of(since, until), scene.running),
    ]
    said = f"the routines were {listed(told)}" if told else "no known routine was done"
    return Result(
        list(counts), f"{wording.period(scene, query).strip()}, {said}", odd.items[::-1], remarks=remarks
    )


def _check_whole_space(scene: Scene) -> None:
    if scene.stream is not None:
        raise Declined("Causes and routines are those of the whole space, not of one stream")


def _events_meant(scene: Scene, query: Query) -> set[int]:
    """Returns the named events, or the changes by which the entities come into the state or leave it."""
    if query.events and (query.edge == "end" or query.entities or query.locations):
        raise Declined("Causes are known of an event as a whole, wherever it happens")
    found = {event.seq for event in scene.named(query.events, Event)}
    for entity in scene.named(query.entities, Entity):
        states = states_meant(entity, query.state or "") or frozenset()
        for change in scene.snapshot.nodes(changes_of(scene.snapshot, entity.seq)):
            was, becomes = (fold(str(side)) in states for side in (change.before, change.after))
            if (was, becomes) == ((True, False) if query.edge == "end" else (False, True)):
                found.add(change.seq)
    return found


def _changes_at(scene: Scene, entity: int, at: int) -> list[Moment]:
    """Returns what an entity's change of state was: our event, the caller's for it, or only its report."""
    track, found = scene.steps.entity(entity), []
    for step in scene.steps.steps(track.steps[track.between(at, at + 1)][::-1]):
        own = [seq for seq in step.noticed if scene.snapshot.thing(seq).subject == entity]
        # The caller's event stands for the change only if nothing else changed with it.
        told = step.events if len(step.events) == 1 and step.noticed == own else []
        # A first report is no change, but what was stated of such changes holds for it.
        state = next(seen.state for seen in step.sightings if seen.entity == entity)
        alike = [
            s
            for s in changes_of(scene.snapshot, entity)
            if not own and scene.snapshot.thing(s).after == state
        ]
        found += [Moment(seq, at, step.number) for seq in (*(own or [entity, *alike]), *told)]
    return found


def _explained(explanations: list[Explanation], evidence: list[Span]) -> Result:
    told = next((each for each in explanations if each.cause is not None), None)
    if told is None:
        raise Declined(
            "Why that happened is not known: no cause was recorded or stated, and none learned fits"
        )
    when = f" at {shown(told.effect_time)}" if told.effect_time else ""
    behind = [f"That was caused by {_because(link)}." for link in told.chain]
    return Result(
        told.cause,
        f"“{told.effect}”{when} was caused by {_because(told)}",
        evidence,
        remarks=behind,
        chain=[Link(**told.model_dump(exclude={"chain"})), *told.chain],
    )


def _because(link: Link) -> str:
    delay = link.effect_time - link.time if link.time and link.effect_time else None
    earlier = (
        ""
        if delay is None
        else " just before"
        if delay < timedelta(seconds=1)
        else f" {shown(delay)} earlier"
    )
    return f"“{link.cause}”{earlier}, {link.evidence or f'as was {link.origin}'}"


def _basis(known: Cause) -> str:
    if known.delay_seconds is None:
        return f", as was {known.origin}" + (f" {counted(known.count, 'time')}" if known.count else "")
    delay = "at once" if known.delay_seconds < 1 else f"after {shown(timedelta(seconds=known.delay_seconds))}"
    hours = f" between {known.hours[0]:%H:%M} and {known.hours[1]:%H:%M}" if known.hours else ""
    return f" {delay}, as on {known.count:,} of {known.chances:,} occasions{hours}"


def _since(moment: time | None, first: time) -> int:
    """Returns the minutes from one time of day on to another, and a whole day for none."""
    day = 24 * 60
    return day if moment is None else (60 * (moment.hour - first.hour) + moment.minute - first.minute) % day


def _fits(routine: Routine, query: Query) -> bool:
    is_in_hours = not query.hours or _since(routine.start, query.hours[0]) < _since(*query.hours[::-1])
    return is_in_hours and (not query.weekdays or not set(query.weekdays).isdisjoint(routine.weekdays))


def _routine(routine: Routine) -> str:
    when = f"at about {routine.start:%H:%M}" if routine.start else "at any time"
    days = f" on {listed([day + 's' for day in routine.weekdays])}" if 0 < len(routine.weekdays) < 7 else ""
    name = f"“{routine.label}”, " if routine.named else ""
    return f"{when}{days}, {name}{counted(len(routine.occurrences), 'time')}: {', then '.join(routine.steps)}"


def _totals(scene: Scene, when: When) -> list[str]:
    """Returns a sentence on the caller's commonest events, and one on what was longest in use."""
    found = matching(scene, Match(Select(of="events"), when))
    sources = (found.sources[number] for number in found[SOURCE][found[ORIGIN] == found[START]].tolist())
    events = Counter(source.label for source in sources if source.entity == NOWHERE)
    in_use = Counter[str]()
    for entity in scene.entities():
        if states := sorted((states_meant(entity, IN_USE) or set()) & set(map(fold, entity.state_counts))):
            spans = matching(scene, Match(Select(entities=[entity], state=IN_USE), when))
            word = everyday_word(entity, states[0]) if len(states) == 1 else IN_USE
            in_use[f"{wording.the(entity.label)} was {word}"] += spans.windows.micros
    counts = [f"{label} {counted(count, 'time')}" for label, count in events.most_common(TOLD)]
    lengths = [f"{said} for {shown(timedelta(microseconds=n))}" for said, n in (+in_use).most_common(TOLD)]
    return [
        f"{title}: {listed(items)}."
        for title, items in (("Most often", counts), ("In all", lengths))
        if items
    ]
