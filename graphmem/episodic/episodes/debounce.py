"""Debouncing: which of a detector's sightings to believe.

A single report is believed at once. But a detector looks at one scene many times a second, and it
flickers, so in its frames a change of presence or state needs several votes. A sensor doesn't guess, so a
state that it reports is believed unless it is only the bounce of a contact.
"""

from graphmem.core.records import Claim, Entity, Location, Stream
from graphmem.core.times import SECOND
from graphmem.core.values import fold
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.identity import find
from graphmem.episodic.episodes.schema import Observation, Place, Sighting

GAPS = frozenset({"unknown", "unavailable"})
# How many quick looks at an unchanged scene mark a detector, and how many of them are remembered.
SCANS_NEEDED = 3
SCANS_KEPT = 20
# A sensor's state that lasts less than this share of `debounce_seconds` is a bounce.
BOUNCE = 0.25


def known_state(sighting: Sighting) -> str | float | None:
    return None if isinstance(sighting.state, str) and fold(sighting.state) in GAPS else sighting.state


def believed(
    draft: Draft, stream: Stream, observation: Observation, time: int
) -> tuple[list[Sighting], bool]:
    """The sightings that count as evidence, and whether the observation is a detector's frame."""
    least = draft.settings.min_confidence
    sightings = [s for s in observation.entities if s.confidence is None or s.confidence >= least]
    window = draft.settings.debounce_seconds * SECOND
    quick = stream.last_time is not None and 0 <= time - stream.last_time < window
    # Calls without a time follow each other quickly whatever they report.
    marks = quick and (observation.time is not None) + any(map(_is_guess, observation.entities))
    if not marks:
        stream.scans, stream.claims = 0, {}
        return sightings, False
    looks = [_Look(draft, sighting, observation.location) for sighting in sightings]
    if looks and time != stream.last_time:
        again = any(look.is_repeat(time, window) or look.claim_key() in stream.claims for look in looks)
        stream.scans = min(max(stream.scans + (1 if again else -1), 0), SCANS_KEPT)
    deliberate = observation.events or observation.text or observation.end_time
    alone_gone = looks and not any(sighting.present for sighting in sightings)
    if stream.scans < (1 if marks == 2 else SCANS_NEEDED) or deliberate or alone_gone:
        _withdraw(stream, looks, set())
        return sightings, False
    return _vote(draft, stream, looks, time), True


def standing(draft: Draft, stream: Stream, time: int | None) -> list[Sighting]:
    """Takes the claims that have gone uncontradicted until `time`, or all such claims without a time."""
    window = draft.settings.debounce_seconds * SECOND

    def is_due(claim: Claim) -> bool:
        wait = window * (BOUNCE if claim.sighting.get("present", True) else 1)
        return claim.stands and (time is None or abs(time - claim.time) >= wait)

    due = [key for key, claim in stream.claims.items() if is_due(claim)]
    return [Sighting(**stream.claims.pop(key).sighting) for key in due]


def _is_guess(sighting: Sighting) -> bool:
    return sighting.confidence is not None or sighting.track is not None


class _Look:
    """A sighting beside what is believed of its entity. It makes no nodes, since it may be false."""

    def __init__(self, draft: Draft, sighting: Sighting, here: Place | None) -> None:
        self.sighting, self.place = sighting, sighting.location or here
        self.name = _name(sighting)
        self.state = known_state(sighting)
        self.entity = entity = find(draft, Entity, sighting.label, sighting.guid)
        if entity is None or entity.present != sighting.present:
            self.same_presence = False
        elif self.place is None or not sighting.present:
            self.same_presence = True
        else:
            location = find(draft, Location, self.place.label, self.place.guid)
            self.same_presence = location is not None and location.seq == entity.place
        believed_state = entity.state if entity else None
        self.same_state = not (isinstance(self.state, str) and believed_state) or (
            fold(self.state) == fold(believed_state)
        )

    def is_repeat(self, time: int, window: float) -> bool:
        seen_at = self.entity.seen_at if self.entity else None
        recent = seen_at is not None and 0 < time - seen_at < window
        return recent and self.same_presence and not isinstance(self.state, float)

    def claim_key(self) -> str:
        if self.same_presence:
            return f"{self.name}\0state\0{self.state}"
        return f"{self.name}\0{self.sighting.present}\0{self.place and _name(self.place)}"


def _name(named: Sighting | Place) -> str:
    return named.guid or fold(named.label or "")


def _vote(draft: Draft, stream: Stream, looks: list[_Look], time: int) -> list[Sighting]:
    accepted, voted = [], set()
    is_slow = time - (stream.last_time or 0) >= BOUNCE * draft.settings.debounce_seconds * SECOND
    for look in looks:
        is_own_word = look.same_presence and not _is_guess(look.sighting)
        if (look.same_presence and look.same_state) or (is_own_word and is_slow):
            accepted.append(look.sighting)
            continue
        key = look.claim_key()
        voted.add(key)
        votes = stream.claims[key].votes + 1 if key in stream.claims else 1
        if votes >= draft.settings.debounce_frames:
            stream.claims.pop(key, None)
            accepted.append(look.sighting)
            continue
        stands = not _is_guess(look.sighting) and (look.same_presence or not look.sighting.present)
        kept = look.sighting.model_copy(update={"location": look.place}) if stands else None
        said = kept.model_dump(exclude_defaults=True) if kept else {}
        since = stream.claims[key].time if is_own_word and key in stream.claims else time
        stream.claims[key] = Claim(sighting=said, votes=votes, time=since, stands=stands)
        if look.same_presence:
            accepted.append(look.sighting.model_copy(update={"state": None}))
    _withdraw(stream, looks, voted)
    return accepted


def _withdraw(stream: Stream, looks: list[_Look], voted: set[str]) -> None:
    """A claim that this observation didn't repeat loses a vote. One that stands goes only if contradicted."""
    if not stream.claims:
        return
    spoken_of = {look.name for look in looks}
    for key, claim in list(stream.claims.items()):
        if key in voted:
            continue
        if not claim.stands:
            claim.votes -= 1
        if claim.votes <= 0 or (claim.stands and any(key.startswith(f"{name}\0") for name in spoken_of)):
            del stream.claims[key]
