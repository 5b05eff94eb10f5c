"""Answers that another capability gives: notes, changes, oddities and predictions."""

from datetime import timedelta
from itertools import compress
from typing import Any

import numpy as np

from graphmem.core.arrays import Ints, Mask
from graphmem.core.records import NOWHERE, Entity, Location
from graphmem.core.times import DAY, HOUR
from graphmem.episodic.history.calendar import WEEKDAYS, recurring
from graphmem.episodic.history.changes import changes
from graphmem.episodic.history.schema import Change, Changes, Where
from graphmem.episodic.history.where import where
from graphmem.episodic.history.windows import Windows
from graphmem.episodic.prediction.predict import predict
from graphmem.episodic.prediction.schema import Predict, Unusual
from graphmem.episodic.prediction.unusual import unusual
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.lowering import check_recorded
from graphmem.retrieval.questions.executor.scene import Result, Scene
from graphmem.retrieval.questions.executor.wording import counted, shown
from graphmem.retrieval.questions.schema import MAX_LISTED, Query
from graphmem.semantic.notes.listing import list_notes
from graphmem.semantic.notes.schema import ListNotes, Note

# So many characters of so many notes are read out.
_QUOTED, _READ_OUT = 200, 3
SILENCE = HOUR


def notes(scene: Scene, query: Query) -> Result:
    if len(query.entities) > 1:
        raise Declined("Notes can be listed about one name at a time")
    if not len(scene.snapshot.index.of_type("note")):
        raise Declined("This space has no notes")
    query = _last_conversation(scene, query) if query.pick == "previous" else query
    is_recurring = bool(query.hours or query.weekdays)
    request = ListNotes(
        **_period(scene, query),
        stream=scene.stream,
        actor=query.actor,
        about=next(iter(query.entities), None),
        order="newest" if query.pick == "last" else "oldest",
        limit=1 if query.pick and not is_recurring else MAX_LISTED + 1,
    )
    found = list_notes(scene.space, request)
    if len(found) > MAX_LISTED:
        raise Declined(f"That is more than {MAX_LISTED:,} notes; ask about a shorter period")
    found = _in_hours(scene, query, found) if is_recurring and found else found
    found = found[:1] if query.pick else found
    whose = f"{f' by {query.actor}' if query.actor else ''}{''.join(f' about {n}' for n in query.entities)}"
    asked = f"{whose}{wording.period(scene, query)}"
    if query.pick and found:
        note = found[0]
        return Result(
            [note.id],
            f"the {query.pick} note{asked}, at {shown(note.time)}, is {_quoted(note.text)}",
            notes=found,
        )
    days = list(dict.fromkeys(note.time.date() for note in found))
    said = f"there {'is' if len(found) == 1 else 'are'} {counted(len(found), 'note')}{asked}"
    is_one_day = query.since and query.until and query.until - query.since <= timedelta(1)
    said += f", dated {shown(days)}" * bool(days and not is_one_day)
    if 0 < len(found) <= _READ_OUT:
        said += f": {wording.listed([_quoted(note.text) for note in found])}"
    return Result([note.id for note in found], said, notes=found)


def _quoted(text: str) -> str:
    return f"“{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}”"


def changed(scene: Scene, query: Query) -> Result:
    if not len(scene.steps.all):
        raise Declined("Nothing has been observed in this space")
    if scene.stream is not None:
        raise Declined("Changes are those of the whole space, not of one stream")
    named = {entity.id for entity in scene.named(query.entities, Entity)}
    places: list[Any] = [place.id for place in scene.named(query.locations, Location)] or [None]
    every = (
        c for place in places for c in changes(scene.space, Changes(**_period(scene, query), location=place))
    )
    distinct = {(c.time, c.node_id, c.kind): c for c in every if not named or c.node_id in named}
    found = [distinct[key] for key in sorted(distinct)]
    if not found:
        check_recorded(scene, Windows.of(*scene.period(query)), scene.running)
    labels = list(dict.fromkeys(change.label for change in found))
    scope = "".join(
        f" {word} {wording.listed(names)}"
        for word, names in (("of", query.entities), ("in", query.locations))
        if names
    )
    said = f"there {wording.be(len(found) != 1, False)} {counted(len(found), 'change')}{scope}"
    said += wording.period(scene, query)
    return Result(labels, said + f": {wording.listed(list(map(_change, found)))}" * bool(found), found)


def odd(scene: Scene, query: Query) -> Result:
    if scene.stream is not None:
        raise Declined("What is unusual is judged for the whole space, not for one stream")
    period = _period(scene, query)
    if query.since is None:
        period["since"] = scene.snapshot.when(min(scene.horizon, scene.period(query)[1]) - DAY)
    found = unusual(scene.space, Unusual(**period))
    if found.warning and not found.items:
        raise Declined(f"There is {found.warning}")
    asked = wording.period(scene, query.model_copy(update={"since": period["since"]}))
    reasons = "; ".join(item.reason.rstrip(".") for item in found.items[:5])
    said = f"what was unusual{asked}: {reasons}" if found.items else f"nothing was unusual{asked}"
    return Result(list(dict.fromkeys(item.label for item in found.items)), said, found.items[::-1])


def upcoming(scene: Scene, query: Query) -> Result:
    """The likeliest next event, or with of="visits" the next place. For an entity, where it goes next."""
    at = query.at or _period(scene, query)["until"]
    cues = [*query.after.events, *query.after.locations, *query.after.entities] if query.after else []
    if len(query.entities) + len(cues) > 1:
        raise Declined("A prediction is for one thing at a time")
    if query.entities:
        ranked, what = (
            where(scene.space, Where(entity=query.entities[0], at=at)).next,
            f"place of {query.entities[0]}",
        )
    else:
        found = predict(scene.space, Predict(after=next(iter(cues), None), at=at, stream=scene.stream))
        ranked, what = (found.locations, "place") if query.of == "visits" else (found.events, "event")
    if not ranked:
        raise Declined("There is too little history to predict that")
    said = f"the likeliest next {what}{''.join(f' after {cue}' for cue in cues)} is {ranked[0].label}"
    return Result(ranked[0].label, f"{said} ({ranked[0].probability:.0%})")


def _period(scene: Scene, query: Query) -> dict[str, Any]:
    until = scene.period(query)[1]
    is_clipped = until == scene.known_until and until == scene.now + 1
    return {"since": query.since, "until": scene.snapshot.when(until) if is_clipped else query.until}


def _in_hours(scene: Scene, query: Query, found: list[Note]) -> list[Note]:
    times = [scene.snapshot.micros(note.time) for note in found]
    weekdays = tuple(map(WEEKDAYS.index, query.weekdays))
    return list(
        compress(found, recurring(scene, min(times), max(times), query.hours, weekdays).hold(np.array(times)))
    )


def _last_conversation(scene: Scene, query: Query) -> Query:
    """Returns the query with the period of the latest conversation that is over."""
    index = scene.snapshot.index
    notes = scene.snapshot.in_order("note", None, scene.snapshot.when(scene.now + 1), scene.stream)
    notes = notes[index.stream_numbers[notes] != NOWHERE]
    times = index.starts[notes]
    # A conversation is over once it has been silent for a while, or another stream has taken over for good.
    ends = np.flatnonzero(
        (np.diff(times, append=scene.now) > SILENCE) | _last_of_stream(index.stream_numbers[notes])
    )
    if not len(ends):
        raise Declined("There has been no earlier conversation")
    own = times[: ends[-1] + 1][
        index.stream_numbers[notes[: ends[-1] + 1]] == index.stream_numbers[notes[ends[-1]]]
    ]
    first = own[np.flatnonzero(np.diff(own, prepend=own[0] - 2 * SILENCE) > SILENCE)[-1]]
    period = {
        "since": scene.snapshot.when(int(first)),
        "until": scene.snapshot.when(int(own[-1]) + 1),
        "pick": None,
    }
    return query.model_copy(update=period)


def _last_of_stream(streams: Ints) -> Mask:
    """Marks each stream's last note, but for that of the stream that spoke last."""
    lasts = np.zeros(len(streams), np.bool_)
    lasts[len(streams) - 1 - np.unique(streams[::-1], return_index=True)[1]] = True
    lasts[-1:] = False
    return lasts


def _change(change: Change) -> str:
    is_within = change.before == change.after
    told = {
        "appeared": f"appeared in {change.after}" if change.after else f"appeared at {change.position}",
        "vanished": f"vanished from {change.before or change.position}",
        "moved": f"moved to {change.position if is_within or not change.after else change.after}",
        "changed_state": f"{'was turned' if change.after in ('on', 'off') else 'became'} {change.after}"
        if change.after
        else f"stopped being {change.before}",
    }
    return f"{wording.the(change.label)} {told[change.kind]}"
