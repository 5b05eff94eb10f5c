"""Alarms: smoke, gas, a leak and the other safety kinds going off. They need no history."""

from collections.abc import Iterator
from math import inf

import numpy as np

from graphmem.core.records import Entity
from graphmem.core.times import LATEST
from graphmem.core.values import fold
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.history_pages import GAP
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history.kinds import everyday_word, kind_of, table
from graphmem.episodic.history.states import reports_of
from graphmem.episodic.history.stays import places_at
from graphmem.episodic.prediction.anomaly_score import Anomaly


def is_safety_sensor(thing: object) -> bool:
    return isinstance(thing, Entity) and bool(thing.state_counts) and kind_of(thing).safety


def alarms(snapshot: Snapshot, since: int, until: int) -> Iterator[Anomaly]:
    """Yields each alarm that began in the period, or was still going on in it."""
    for sensor in filter(is_safety_sensor, snapshot.index.things.values()):
        yield from _of_sensor(snapshot, snapshot.thing(sensor.seq), since, until)


def _of_sensor(snapshot: Snapshot, sensor: Entity, since: int, until: int) -> Iterator[Anomaly]:
    history, kind = history_of(snapshot), kind_of(sensor)
    track = history.entity(sensor.seq)
    reports = reports_of(history, sensor.seq, track)
    alarming = {*kind.states[0], *kind.words[0], *table().alarming, *kind.names}
    codes = [
        c for c in np.unique(reports.codes).tolist() if c >= 0 and fold(history.state_name(c)) in alarming
    ]
    # An alarm that is still on after its sensor was unavailable is the same alarm.
    rows = np.flatnonzero(reports.codes != GAP)
    edges = np.flatnonzero(np.diff(np.isin(reports.codes[rows], codes), prepend=False, append=False))
    for first, last in zip(rows[edges[::2]].tolist(), rows[edges[1::2] - 1].tolist(), strict=True):
        start = reports.times.item(first)
        end = reports.times.item(last + 1) if last + 1 < len(reports.times) else LATEST
        if start < until and (start >= since or end > since):
            word = everyday_word(sensor, history.state_name(reports.codes.item(first)))
            what = f"{kind.names[0]} detected" if word == "detected" else word
            place = snapshot.label(places_at(track, np.array([start])).item(0))
            words = f"{f'in {place} ' if place else ''}went off at {snapshot.when(start):%H:%M}: {what}"
            yield Anomaly(sensor.seq, "alarm", inf, 0, start, words, None, (f"alarm {sensor.seq} {start}",))
