"""News: the episodes, changes, new nodes and oddities that lie after a cursor."""

from collections.abc import Iterator
from heapq import merge
from typing import Any, NamedTuple

import numpy as np

from graphmem.core.errors import Conflict, InvalidInput
from graphmem.core.kinds import NODE_CODES
from graphmem.core.records import EpisodeRecord, Event, Step
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.episodic.episodes.graph_updates import MOVE, RETURN, STATE_CHANGE, VANISHING
from graphmem.episodic.episodes.history_pages import HAS_CHAIN
from graphmem.episodic.episodes.rendering import episode_result
from graphmem.episodic.episodes.step_index import history_of
from graphmem.episodic.history.schema import Change
from graphmem.episodic.watching.alerts import alerts
from graphmem.episodic.watching.cursor import Cursor, checksum
from graphmem.episodic.watching.schema import News, Notification, Watch

# One look reads so many nodes and so many steps.
PAGE = 200
_CHANGE_KINDS: dict[str, Any] = {
    STATE_CHANGE: "changed_state",
    MOVE: "moved",
    VANISHING: "vanished",
    RETURN: "appeared",
}


class _Found(NamedTuple):
    time: int
    # What delivering it changes in the cursor.
    moves: dict[str, int]
    fields: dict[str, Any]


def news(space: Space, request: Watch, judge: bool) -> News:
    """Oddities take far longer to find than the rest, so without `judge` only alarms are looked for."""
    with space.reading() as snapshot:
        cursor = _resumed(snapshot, request.after)
        nodes, seq = _nodes(snapshot, cursor, request)
        steps, step = _steps(snapshot, cursor, request)
        items = []
        for found in merge(nodes, _changes(snapshot, cursor, steps), key=lambda found: found.time):
            cursor = cursor.but(**found.moves)
            items.append(Notification(time=snapshot.when(found.time), cursor=str(cursor), **found.fields))
        cursor = cursor.but(seq=seq, step=step, part=0)
        more = (seq, step) != _ends(snapshot)
        if "unusual" not in request.kinds:
            cursor = cursor.but(judged=None, told=())
        elif cursor.judged is None or not more:
            odd, cursor = alerts(snapshot, cursor, request.threshold, judge or cursor.judged is None)
            items += odd
        return News(items, str(cursor), more)


def start(space: Space, request: Watch) -> News:
    """The cursor to go on from, once it is known to be good."""
    if request.after is None:
        return news(space, request, judge=True)
    with space.reading() as snapshot:
        return News([], str(_resumed(snapshot, request.after)))


def _ends(snapshot: Snapshot) -> tuple[int, int]:
    return snapshot.header.next_seq, snapshot.header.counters.get("step", 0)


def _resumed(snapshot: Snapshot, after: str | None) -> Cursor:
    now = Cursor(checksum(snapshot.name), snapshot.header.epoch, *_ends(snapshot))
    if after is None:
        return now
    cursor = Cursor.parse(after)
    if cursor.space != now.space:
        raise InvalidInput(f"the cursor is of another space than {snapshot.name!r}")
    if cursor.epoch not in ("", now.epoch) or cursor.seq > now.seq or cursor.step > now.step:
        raise Conflict(
            f"the cursor is too old: space {snapshot.name!r} has been erased, restored or refreshed since;"
            " watch without it"
        )
    return cursor.but(epoch=now.epoch)


def _nodes(snapshot: Snapshot, cursor: Cursor, request: Watch) -> tuple[list[_Found], int]:
    """And the seq to go on from."""
    end = _ends(snapshot)[0]
    types = snapshot.index.types[cursor.seq : min(end, snapshot.index.size)]
    wanted = np.where(types == NODE_CODES["episode"], "episode" in request.kinds, "growth" in request.kinds)
    seqs = (np.flatnonzero(wanted & (types > 0))[: PAGE + 1] + cursor.seq).tolist()
    found = []
    for node in snapshot.nodes(seqs[:PAGE]):
        fields = {"label": node.label, "node_id": node.id}
        if isinstance(node, EpisodeRecord):
            time, episode = node.end_time, episode_result(snapshot, node)
            fields |= {"kind": "episode", "text": f"{node.label} ended", "episode": episode}
        else:
            time = node.created_at
            fields |= {"kind": "growth", "text": f"New {node.kind}: {node.label}", "node_type": node.kind}
        found.append(_Found(time, {"seq": node.seq + 1}, fields))
    return found, seqs[PAGE] if len(seqs) > PAGE else end


def _steps(snapshot: Snapshot, cursor: Cursor, request: Watch) -> tuple[list[Step], int]:
    """Those that may hold a change, and the number to go on from."""
    end = _ends(snapshot)[1]
    if "change" not in request.kinds or cursor.step == end:
        return [], end
    history = history_of(snapshot)
    with_events = history.table.has(HAS_CHAIN, slice(cursor.step, end))
    numbers = (np.flatnonzero(with_events)[: PAGE + 1] + cursor.step).tolist()
    return list(history.steps(numbers[:PAGE])), numbers[PAGE] if len(numbers) > PAGE else end


def _changes(snapshot: Snapshot, cursor: Cursor, steps: list[Step]) -> Iterator[_Found]:
    for step in steps:
        done = cursor.part if step.number == cursor.step else 0
        for part, seq in enumerate(step.noticed[done:], done + 1):
            if (event := snapshot.thing(seq)) and snapshot.thing(event.subject):
                change = _change(snapshot, step, event)
                fields = {"kind": "change", "label": change.label, "node_id": change.node_id}
                fields |= {"text": event.label}
                yield _Found(step.time, {"step": step.number, "part": part}, {**fields, "change": change})


def _change(snapshot: Snapshot, step: Step, event: Event) -> Change:
    entity = snapshot.thing(event.subject)
    seen = next((seen for seen in step.sightings if seen.entity == entity.seq), None)
    before, after = (snapshot.label(s) if isinstance(s, int) else s for s in (event.before, event.after))
    if after is None and event.event_type == STATE_CHANGE and seen and isinstance(seen.state, str):
        after = seen.state
    return Change(
        time=snapshot.when(step.time),
        label=entity.label,
        node_id=entity.id,
        kind=_CHANGE_KINDS[event.event_type],
        before=before,
        after=after,
        category=entity.category,
        position=seen.position if seen else None,
    )
