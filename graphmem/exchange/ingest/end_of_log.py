"""Confirms a state that was still being debounced when its log ended."""

from collections import defaultdict
from datetime import datetime, timedelta

from graphmem.core.handle import Send
from graphmem.core.values import fold
from graphmem.episodic.episodes.schema import FREEZE, GET_FRAME, Observation, OfStream

# A frame that has gone on for longer than this since a row isn't waiting on that row.
RECENT = timedelta(seconds=10)

_NO_STATE = ("unknown", "unavailable")


def settle(send: Send, last: list[Observation]) -> int:
    """Freezes each frame that doesn't yet show a sensor's last word, and returns how many those were."""
    words: dict[str, dict[str, tuple[datetime, str]]] = defaultdict(dict)
    for observation in last:
        for seen in observation.entities:
            sure = seen.confidence is None and seen.track is None
            if (
                observation.time
                and sure
                and isinstance(seen.state, str)
                and fold(seen.state) not in _NO_STATE
            ):
                name = seen.guid or fold(seen.label or "")
                words[observation.stream][name] = observation.time, fold(seen.state)
    waiting = [stream for stream, said in words.items() if _is_waiting(send, stream, said)]
    return sum(send(FREEZE, OfStream(stream=stream)) is not None for stream in waiting)


def _is_waiting(send: Send, stream: str, said: dict[str, tuple[datetime, str]]) -> bool:
    frame = send(GET_FRAME, OfStream(stream=stream))
    return frame is not None and any(
        abs(frame.end_time - word[0]) <= RECENT and fold(item.state) != word[1]
        for item in frame.entities
        if isinstance(item.state, str) and (word := said.get(item.guid or "") or said.get(fold(item.label)))
    )
