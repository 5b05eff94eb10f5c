"""Data association: detections go to instances first, then to candidates, and the rest begin new ones."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from graphmem.core.arrays import Mask
from graphmem.core.records import Candidate, Concept, Entity, Estimate, Glimpse
from graphmem.core.times import MINUTE, SECOND
from graphmem.core.values import fold_name
from graphmem.engine.transactions.identity import obtain
from graphmem.episodic.episodes.evidence import with_glimpse
from graphmem.episodic.spatial import motion, tracking, views
from graphmem.episodic.spatial.claims import categories_of
from graphmem.episodic.spatial.frame import Frame
from graphmem.episodic.spatial.identities import Identities
from graphmem.episodic.spatial.positions import Positions
from graphmem.episodic.spatial.registration import common_shift
from graphmem.episodic.spatial.tracking import Detection

# A stream keeps this many candidates besides those of its latest frame.
MAX_CANDIDATES = 256
# What seems to have set off from a spot, but doesn't get anywhere in this time, is something else.
SETTING_OFF = 1_500_000
# After a longer pause, the observer may have been localised anew.
SHIFT_LIFE = MINUTE


class Association:
    """Matches one frame's detections. Call `match_instances`, and then `match_candidates`."""

    def __init__(self, frame: Frame, positions: Positions) -> None:
        self.frame, self.draft, self.time = frame, frame.draft, frame.step.time
        self._identities = Identities(frame, positions)
        sure = [sighting for sighting in frame.detections if sighting.position is not None]
        self._sightings = sure + frame.doubtful * bool(frame.stream.followed)
        self._categories = [fold_name(sighting.category or "") for sighting in self._sightings]
        self.found = [
            tracking.detection(
                s.position or [],
                frame.step.pose,
                self.draft.settings,
                None if s.track is None else crc32(f"{frame.stream.id}/{s.track}".encode()),
            )
            for s in self._sightings
        ]
        roams = {category: frame.roams(category) for category in set(self._categories)}
        self._roams = [roams[category] for category in self._categories]
        # The numbers of the sure detections that nothing has taken yet, and of the doubtful ones.
        self._left = list(range(len(sure)))
        self._doubtful = list(range(len(sure), len(self.found)))

    @property
    def left_over(self) -> list[Detection]:
        return [self.found[at] for at in self._left]

    def match_instances(self, nearby: list[Entity]) -> None:
        """Matches the instances that were present at the frame's time, or were followed a moment before."""
        size = len(self.found[0].position) if self.found else 0
        known = [
            (entity, estimate)
            for entity in nearby
            if entity.detected
            and (estimate := entity.estimate)
            and len(estimate.position) == size
            and (entity.position or self.frame.follows(entity) or (entity.positioned_at or 0) > self.time)
        ]
        estimates, allowed = [e for _, e in known], self._allowed([categories_of(e) for e, _ in known])
        self._register(estimates, allowed[self._left])
        pairs = tracking.match(self.left_over, estimates, allowed[self._left], self.time)
        for at, (column, vouched) in pairs.items():
            self._hit(known[column][0], at, vouched=vouched)
        self._left = [at for at in self._left if at not in pairs]
        unseen = [
            c
            for c, (entity, e) in enumerate(known)
            if e.moving and e.hits >= motion.ESTABLISHED and entity.seq not in self.frame.seen
        ]
        for column, at in self._by_motion(self._doubtful, unseen, estimates, allowed).items():
            if len(self.found[at].position) == len(estimates[column].position):
                self._hit(known[column][0], at, vouched=False)
        # An instance that may just have set off can take a detection that no candidate explains.
        idle = [
            column
            for column, (entity, estimate) in enumerate(known)
            if entity.seq not in self.frame.seen
            and not estimate.moving
            and (self.time - estimate.last <= SETTING_OFF or (estimate.motion and estimate.motion.departing))
        ]
        if idle and self._left:
            spare = [at for row, at in enumerate(self._left) if row not in self._with_candidates()]
            for column, at in self._by_motion(spare, idle, estimates, allowed).items():
                self._set_off(known[column][0], at)

    def _by_motion(
        self, rows: list[int], columns: list[int], estimates: list[Estimate], allowed: Mask
    ) -> dict[int, int]:
        """Matches some detections with some objects by their velocities. Gives the rows by column."""
        if not (rows and columns):
            return {}
        found, objects = [self.found[at] for at in rows], [estimates[at] for at in columns]
        pairs = tracking.match_by_motion(found, objects, allowed[np.ix_(rows, columns)], self.time)
        return {columns[column]: rows[row] for row, column in pairs.items()}

    def match_candidates(self, nearby: list[Entity]) -> None:
        frame, candidates, found = self.frame, self.frame.stream.candidates, self.left_over
        pairs = self._with_candidates()
        if len(pairs) < min(len(found), len(candidates)):
            allowed = self._allowed([[c.category] for c in candidates])[self._left]
            allowed[list(pairs)] = allowed[:, [column for column, _ in pairs.values()]] = False
            swift = tracking.match_by_motion(found, [c.estimate for c in candidates], allowed, self.time)
        else:
            swift = {}
        matched = {column for column, _ in pairs.values()} | set(swift.values())
        kept = [c for at, c in enumerate(candidates) if at not in matched and self._may_be_there(c)]
        kept = kept[-MAX_CANDIDATES:]
        for row, at in enumerate(self._left):
            if row in pairs or row in swift:
                column, vouched = pairs.get(row) or (swift[row], False)
                candidate = candidates[column]
                tracking.update(
                    candidate.estimate,
                    found[row],
                    self.time,
                    vouched=vouched,
                    roams=self._roams[at],
                    leapt=row in swift,
                )
            else:
                candidate = Candidate(
                    self._sightings[at].category or "", tracking.begin(found[row], self.time)
                )
                candidate.estimate.newcomer = frame.knows_ground
            self._note(candidate, at, is_fresh=row in swift)
            is_settled = row not in swift or candidate.estimate.moving
            if candidate.estimate.hits >= self.draft.settings.confirm_sightings and is_settled:
                self._follow(self._identities.confirm(candidate, self._sightings[at], found[row], nearby))
            else:
                kept.append(candidate)
        frame.stream.candidates = kept

    def _with_candidates(self) -> dict[int, tuple[int, bool]]:
        """Matches the detections that are left over with the candidates, by position."""
        candidates = self.frame.stream.candidates if self._left else []
        allowed = self._allowed([[c.category] for c in candidates])[self._left]
        return tracking.match(self.left_over, [c.estimate for c in candidates], allowed, self.time)

    def _allowed(self, columns: Sequence[Sequence[str]]) -> Mask:
        """Whether each detection's category is one of those of each column."""
        codes = {category: at for at, category in enumerate(dict.fromkeys(self._categories))}
        table = np.zeros((len(codes) + 1, len(columns)), np.bool_)
        for column, categories in enumerate(columns):
            for category in categories:
                table[codes.get(fold_name(category), -1), column] = True
        return table[[codes[category] for category in self._categories]]

    def _register(self, estimates: list[Estimate], allowed: Mask) -> None:
        """Takes out of the detections the shift that they all share."""
        frame, stream = self.frame, self.frame.stream
        if stream.shift is not None and abs(self.time - (stream.looked_at or 0)) > SHIFT_LIFE:
            stream.shift = None
        if frame.step.pose is not None and (stream.shift is not None or len(self._left) > 2):
            fixed = [at for at, e in enumerate(estimates) if e.hits >= motion.ESTABLISHED and not e.moving]
            spots = np.array([estimates[at].position[:2] for at in fixed]).reshape(-1, 2)
            stream.shift = common_shift(
                [d.position for d in self.left_over], spots, allowed[:, fixed], stream.shift
            )
        if stream.shift is not None:
            dx, dy = stream.shift
            self.found = [
                d._replace(position=[d.position[0] + dx, d.position[1] + dy, *d.position[2:]])
                for d in self.found
            ]
            if frame.look is not None:
                frame.look.shift = stream.shift

    def _hit(self, entity: Entity, at: int, *, vouched: bool) -> None:
        entity = self.draft.edit(entity)
        assert entity.estimate is not None
        tracking.update(entity.estimate, self.found[at], self.time, vouched=vouched, roams=self._roams[at])
        self._report(entity, at)

    def _set_off(self, entity: Entity, at: int) -> None:
        """Gives a detection to an instance that may be setting off. It stays put until that is sure."""
        entity, found = self.draft.edit(entity), self.found[at]
        assert entity.estimate is not None
        self._left.remove(at)
        self.frame.setting_off.add(entity.seq)
        motion.follow(
            entity.estimate, found.position, found.along, self.time, vouched=False, roams=self._roams[at]
        )
        if entity.estimate.moving:
            tracking.update(entity.estimate, found, self.time, vouched=False, roams=self._roams[at])
            self._report(entity, at)

    def _report(self, entity: Entity, at: int) -> None:
        assert entity.estimate is not None
        if moving := entity.estimate.moving:
            entity.left = None
        seen = self.frame.sight(entity, self._sightings[at], moved=moving)
        seen.glimpses = [] if moving else [self._glimpse(at)]
        self._follow(entity)

    def _follow(self, entity: Entity) -> None:
        """Keeps the stream's list of what may be moving, and learns which categories move."""
        estimate, category, followed = entity.estimate, entity.category or "", self.frame.stream.followed
        assert estimate is not None
        if motion.has_roamed(estimate) and not self.frame.roams(category):
            self.draft.edit(obtain(self.draft, Concept, category, self.time)).roams = True
            # Others of its kind that were setting off, or were only just seen, may have left too.
            for other in self._identities.of_category(category, estimate.position):
                if other.position and (old := other.estimate):
                    is_recent = self.time - old.last <= tracking.HINT_LIFE
                    if motion.is_setting_off(old) or (is_recent and motion.seems_to_move(old)):
                        followed[other.seq] = old.last
        is_young = motion.seems_to_move(estimate) and self.frame.roams(category)
        if estimate.moving or is_young or motion.is_setting_off(estimate):
            followed[entity.seq] = estimate.last
        else:
            followed.pop(entity.seq, None)

    def _glimpse(self, at: int) -> Glimpse:
        position, frame = self._sightings[at].position or [], self.frame
        return Glimpse(self.time, self.time, 1, position, frame.step.pose, frame.stream.shift)

    def _note(self, candidate: Candidate, at: int, *, is_fresh: bool) -> None:
        """Records a candidate's latest glimpse, and whether this frame shows another object in its spot."""
        earlier = [candidate.glimpse] if candidate.glimpse and not is_fresh else []
        candidate.glimpse, found = with_glimpse(earlier, self._glimpse(at))[-1], self.found[at]
        candidate.has_neighbour = candidate.has_neighbour or any(
            seen.position and found.is_at(seen.position, found.position) for seen in self.frame.seen.values()
        )

    def _may_be_there(self, candidate: Candidate) -> bool:
        """Whether to keep a candidate that this frame lacks. If it is in view, that counts as a miss."""
        look, estimate = self.frame.look, candidate.estimate
        if look is not None and self.time > estimate.last and views.covers(look, estimate.position):
            tracking.count_miss(estimate, self.time)
        life = self.draft.settings.silence_seconds * SECOND
        if self.frame.may_move(candidate.category, estimate):
            life = motion.COASTING if estimate.moving else motion.QUICK
        return abs(self.time - estimate.last) <= life and estimate.misses <= tracking.LEAST_MISSES
