"""Consistency check: the graph's invariants, tested on what the store holds and not on a worker's index."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from graphmem.core.edge_keys import edge_key, neighbour_of, node_of, unpack
from graphmem.core.kinds import COUNTED, NODE_CODES, EdgeType, NodeType
from graphmem.core.operation import Nothing
from graphmem.core.records import NOWHERE, Entity, Event, Location, Step
from graphmem.core.times import DAY, now
from graphmem.engine.transactions import commit_log
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.census import census_faults
from graphmem.engine.transactions.saved_graph import graph_faults
from graphmem.engine.transactions.segments import faults
from graphmem.engine.transactions.snapshot import PAGE, Snapshot
from graphmem.episodic.causes.following import learned_faults
from graphmem.episodic.episodes.freezing import edges_of, pairs_of
from graphmem.upkeep.projection import properties
from graphmem.upkeep.recount import Recount
from graphmem.upkeep.rewriting.remapping import spatial_faults
from graphmem.upkeep.rewriting.steps import things_in
from graphmem.upkeep.schema import Checked

MAX_PROBLEMS = 100
LONE_STEPS, FAR_FUTURE = 3, 366 * DAY


def check(space: Space, request: Nothing) -> Checked:
    with space.store.transaction(space.scope.space, write=False) as store:
        snapshot = Snapshot(commit_log.load(store, store.head(), from_saved=False), store, space.scope)
        audit = Audit(snapshot)
        problems = list(islice(audit.structure(), MAX_PROBLEMS))
        saved = [fault for index in space.hooks.saved_indexes for fault in faults(snapshot, index)]
        saved += graph_faults(store, snapshot.index)
        saved += () if problems else census_faults(store, snapshot.header)
        shown = properties.faults(snapshot) if space.store.has_cypher and not (problems or saved) else ()
        problems += islice(
            chain(
                saved,
                shown,
                audit.far_future(),
                spatial_faults(snapshot, audit.steps),
                learned_faults(snapshot, audit.steps),
            ),
            MAX_PROBLEMS - len(problems),
        )
        if not snapshot.header.counts_edited:
            problems += islice(audit.counts(), MAX_PROBLEMS - len(problems))
        return Checked(
            ok=not problems,
            nodes=int((snapshot.index.types > 0).sum()),
            edges=len(audit.weights),
            recounted=not snapshot.header.counts_edited,
            problems=problems,
        )


class Audit:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.keys, weights = snapshot.index.edges.outgoing()
        self.weights = dict(zip(self.keys.tolist(), weights.tolist(), strict=True))
        self.steps: list[Step] = list(snapshot.index.open_steps())
        # The weights that the episodes call for, by edge key.
        self.implied: Counter[int] = Counter()
        # The episode of each step that ends in the future.
        self._episodes: dict[int, str] = {}
        present = now()
        for episode in snapshot.scan(snapshot.index.of_type(NodeType.EPISODE)):
            self.steps += episode.steps
            self._episodes.update((step.number, episode.id) for step in episode.steps if step.end > present)
            self.implied.update({edge_key(episode.seq, k, t): w for k, t, w in edges_of(episode.steps)})
            self.implied.update(edge_key(a, EdgeType.CO_OCCURS, b) for a, b in pairs_of(episode.steps))
        self.steps.sort(key=lambda step: step.number)

    def structure(self) -> Iterator[str]:
        snapshot, types = self.snapshot, self.snapshot.index.types
        for key in self.keys[
            (types[node_of(self.keys)] == 0) | (types[neighbour_of(self.keys)] == 0)
        ].tolist():
            yield f"{self._edge(key)} has lost an end"
        for number, copies in Counter(step.number for step in self.steps).items():
            if copies > 1:
                yield f"step {number} is stored {copies} times"
        framed = {n for stream in snapshot.index.streams.values() if stream.frame for n in stream.frame.steps}
        for number in sorted(framed ^ {step.number for step in snapshot.index.open_steps()}):
            yield f"step {number} is {'missing from' if number in framed else 'outside'} an open frame"
        for step in self.steps:
            if any(snapshot.thing(seq) is None for seq in things_in(step)):
                yield f"step {step.number} refers to a node that is gone"
            if step.note != NOWHERE and types[step.note] != NODE_CODES[NodeType.NOTE]:
                yield f"step {step.number} refers to note {step.note_id!r}, which is gone"
        things = snapshot.index.things.values()
        names: Counter[str] = Counter(f"{t.kind} guid {t.guid!r}" for t in things if t.guid is not None)
        names.update(f"entity id {t.entity_id}" for t in things if isinstance(t, Entity))
        yield from (f"{copies} nodes share the {name}" for name, copies in names.items() if copies > 1)

    def far_future(self) -> Iterator[str]:
        """A few steps that lie over a year beyond both the clock and all the others have a mistyped year."""
        steps = sorted(self.steps, key=lambda step: step.end, reverse=True)[: LONE_STEPS + 1]
        apart = [
            at for at in range(1, len(steps)) if steps[at - 1].end - max(steps[at].end, now()) > FAR_FUTURE
        ]
        for step in steps[: apart[-1]] if apart and 2 * apart[-1] <= len(self.steps) else ():
            stream, episode = self.snapshot.stream_name(step.stream), self._episodes.get(step.number)
            if step.note_id is not None:
                remedy = f"forget(note={step.note_id!r})"
            elif episode is not None:
                remedy = f"forget(episode={episode!r}), which takes its whole episode"
            else:
                remedy = f"forget(episode=freeze({stream!r}).id), which takes its whole frame"
            when = self.snapshot.when(step.end).isoformat(" ", "seconds")
            yield (
                f"an observation of stream {stream!r} lies far in the future, at {when}; "
                f"if that is a mistake, call {remedy}"
            )

    def counts(self) -> Iterator[str]:
        """What the caller stated or set needn't follow from the observations."""
        snapshot, recount = self.snapshot, Recount(self.steps, 0)
        for thing in snapshot.index.things.values():
            if isinstance(thing, Location | Event) and not thing.stated:
                held = thing.visit_count if isinstance(thing, Location) else thing.pattern_count
                if held != (counted := recount.counts[thing.seq]):
                    yield f"{thing.id} has count {held}, but the observations give {counted}"
        expected = recount.weights + self.implied
        noticed = (snapshot.thing(seq) for step in self.steps for seq in step.noticed)
        expected.update(edge_key(event.seq, EdgeType.INVOLVES, event.subject) for event in noticed if event)
        learned = {key for key in self.weights if unpack(key)[1] in {*COUNTED, EdgeType.OCCURRED_IN}}
        wrong = sorted(key for key in learned | expected.keys() if self.weights.get(key, 0) != expected[key])
        for first in range(0, len(wrong), PAGE):
            page = wrong[first : first + PAGE]
            stated = {edge.key for edge in snapshot.edges(page) if edge.stated}
            for key in page:
                if key not in stated:
                    weight = f"{self._edge(key)} has weight {self.weights.get(key, 0):g}"
                    yield f"{weight}, but the observations give {expected[key]}"

    def _edge(self, key: int) -> str:
        source, kind, target, _ = unpack(key)
        ids = {node.seq: node.id for node in self.snapshot.nodes([source, target])}
        return f"{kind.name} from {ids.get(source, 'nothing')} to {ids.get(target, 'nothing')}"
