"""Groups the anomalies that have one cause into an oddity, and words its reason."""

from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from graphmem.core.records import Event
from graphmem.core.values import fold
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.prediction.anomaly_score import Anomaly
from graphmem.episodic.prediction.schema import Oddity

# Evidence of this many nats is a score of a half.
HALF_ODD = 2.0
# What has the same cause as something odder is named beside it from this much evidence on.
WORTH_NAMING, MOST_NAMED = 2.5, 3

# How one comes to a state, in the present and in the past.
_VERBS = {
    "open": ("open", "opened"),
    "closed": ("close", "closed"),
    "on": ("come on", "came on"),
    "off": ("go off", "went off"),
    "locked": ("lock", "locked"),
    "unlocked": ("unlock", "unlocked"),
}
_BESIDES = {"missed": "Also missed", "silent": "Also silent"}


class Finding(NamedTuple):
    """`causes` name what lies behind the oddity, and stay the same while its time, score and words change."""

    oddity: Oddity
    causes: tuple[str, ...]


def merged(snapshot: Snapshot, anomalies: Iterable[Anomaly]) -> list[Finding]:
    """Oddest first. Only anomalies of one day are grouped, so that a period lists what its days list."""
    groups: list[list[Anomaly]] = []
    by_cause: dict[tuple[date, str], int] = {}
    for anomaly in sorted(anomalies, key=lambda a: (-round(a.evidence, 6), a.time)):
        assert anomaly.time is not None
        causes = [(snapshot.when(anomaly.time).date(), cause) for cause in anomaly.causes]
        if shared := [by_cause[cause] for cause in causes if cause in by_cause]:
            if anomaly.evidence < WORTH_NAMING:
                continue
            group = min(shared)
        else:
            group = len(groups)
            groups.append([])
        groups[group].append(anomaly)
        # Only a thing's own later days extend its group, or a busy day would become one chain.
        if anomaly.seq == groups[group][0].seq:
            for cause in causes:
                by_cause.setdefault(cause, group)
    return [_finding(snapshot, *group) for group in groups]


def _finding(snapshot: Snapshot, first: Anomaly, *others: Anomaly) -> Finding:
    thing = snapshot.thing(first.seq)
    reason = f"{_sentence(snapshot, thing, first)}."
    # An odd hour and an odd length of one use are both worth knowing.
    own = (o for o in others if (o.seq, o.time) == (first.seq, first.time) and o.kind != first.kind)
    reason += "".join(dict.fromkeys(f" {_sentence(snapshot, thing, other)}." for other in own))
    besides: dict[str, list[str]] = {}
    named = {_name(snapshot, thing)}
    for other in others:
        if (name := _name(snapshot, snapshot.thing(other.seq))) not in named:
            named.add(name)
            is_only_slot = other.is_of_slot and not first.is_of_slot
            opening = (
                "Missed at the usual time" if is_only_slot else _BESIDES.get(first.kind, "Also odd then")
            )
            besides.setdefault(opening, []).append(name)
    for opening, names in sorted(besides.items()):
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        reason += f" {opening}: {', '.join(names[:MOST_NAMED])}{more}."
    assert first.time is not None
    oddity = Oddity(
        time=snapshot.when(first.time),
        label=thing.label,
        node_id=thing.id,
        kind=first.kind,
        score=1 - HALF_ODD / (first.evidence + HALF_ODD),
        reason=reason,
    )
    return Finding(oddity, tuple(dict.fromkeys(c for anomaly in (first, *others) for c in anomaly.causes)))


def _name(snapshot: Snapshot, thing: Any) -> str:
    return str((isinstance(thing, Event) and snapshot.label(thing.subject)) or thing.label)


def _sentence(snapshot: Snapshot, thing: Any, anomaly: Anomaly) -> str:
    """A change is told of its entity: "Door has been open for", and not "Door closed → open has lasted"."""
    words = anomaly.words
    if anomaly.kind in ("alarm", "reading", "silent"):
        return f"{thing.label} {words}"
    if not (isinstance(thing, Event) and thing.after is not None and snapshot.thing(thing.subject)):
        subject = {"location": "A visit to ", "entity": "A sighting of "}.get(thing.kind, "")
        return f"{subject}{thing.label} {words}"
    if isinstance(thing.after, str):
        state = thing.after
        do, did = _VERBS.get(fold(state), (f"change to {state}", f"changed to {state}"))
    else:
        place = snapshot.label(thing.after)
        state, do, did = f"in {place}", f"come to {place}", f"came to {place}"
    plain = {
        "happened": did,
        "did not happen": f"did not {do}",
        "lasted": f"was {state} for",
        "has lasted": f"has been {state} for",
    }
    opening = next(opening for opening in plain if words.startswith(opening))
    return f"{_name(snapshot, thing)} {plain[opening]}{words.removeprefix(opening)}"
