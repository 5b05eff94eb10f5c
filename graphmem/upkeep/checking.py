"""The graph's invariants, checked against what the store holds and not against any worker's index."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from graphmem.episodic.freezing import edges_of, pairs_of
from graphmem.model.edges import edge_key, neighbour_of, node_of, unpack
from graphmem.model.kinds import COUNTED, NODE_CODES, EdgeType, NodeType
from graphmem.model.operation import Nothing
from graphmem.model.records import NOWHERE, Entity, Event, Location, Step
from graphmem.model.upkeep import CHECK, Checked
from graphmem.space import log
from graphmem.space.access import Space, handles
from graphmem.space.snapshot import PAGE, Snapshot
from graphmem.upkeep.rewriting import things_in
from graphmem.upkeep.tally import Tally

MAX_PROBLEMS = 100


@handles(CHECK)
def check(space: Space, request: Nothing) -> Checked:
    with space.store.transaction(space.scope.space, write=False) as store:
        now = Snapshot(log.load(store, store.head()), store, space.scope)
        audit = Audit(now)
        problems = list(islice(audit.structure(), MAX_PROBLEMS))
        if not now.header.counts_edited:
            problems += islice(audit.counts(), MAX_PROBLEMS - len(problems))
        return Checked(
            ok=not problems,
            nodes=int((now.index.types > 0).sum()),
            edges=len(audit.weights),
            recounted=not now.header.counts_edited,
            problems=problems,
        )


class Audit:
    def __init__(self, space: Snapshot) -> None:
        self.space = space
        self.keys, weights = space.index.edges.outgoing()
        self.weights = dict(zip(self.keys.tolist(), weights.tolist(), strict=True))
        self.steps: list[Step] = list(space.index.open_steps())
        # The weights that the episodes call for, by edge key.
        self.implied: Counter[int] = Counter()
        for episode in space.scan(space.index.of_type(NodeType.EPISODE)):
            self.steps += episode.steps
            self.implied.update({edge_key(episode.seq, k, t): w for k, t, w in edges_of(episode.steps)})
            self.implied.update(edge_key(a, EdgeType.CO_OCCURS, b) for a, b in pairs_of(episode.steps))
        self.steps.sort(key=lambda step: step.number)

    def structure(self) -> Iterator[str]:
        space, types = self.space, self.space.index.types
        for key in self.keys[
            (types[node_of(self.keys)] == 0) | (types[neighbour_of(self.keys)] == 0)
        ].tolist():
            yield f"{self._edge(key)} has lost an end"
        for number, copies in Counter(step.number for step in self.steps).items():
            if copies > 1:
                yield f"step {number} is stored {copies} times"
        framed = {n for stream in space.index.streams.values() if stream.frame for n in stream.frame.steps}
        for number in sorted(framed ^ {step.number for step in space.index.open_steps()}):
            yield f"step {number} is {'missing from' if number in framed else 'outside'} an open frame"
        for step in self.steps:
            if any(space.thing(seq) is None for seq in things_in(step)):
                yield f"step {step.number} refers to a node that is gone"
            if step.note != NOWHERE and types[step.note] != NODE_CODES[NodeType.NOTE]:
                yield f"step {step.number} refers to note {step.note_id!r}, which is gone"
        things = space.index.things.values()
        names: Counter[str] = Counter(f"{t.kind} guid {t.guid!r}" for t in things if t.guid is not None)
        names.update(f"entity id {t.entity_id}" for t in things if isinstance(t, Entity))
        yield from (f"{copies} nodes share the {name}" for name, copies in names.items() if copies > 1)

    def counts(self) -> Iterator[str]:
        """What the caller stated or set needn't follow from the observations."""
        space, tally = self.space, Tally(self.steps, 0)
        for thing in space.index.things.values():
            if isinstance(thing, Location | Event) and not thing.stated:
                held = thing.visit_count if isinstance(thing, Location) else thing.pattern_count
                if held != tally.counts[thing.seq]:
                    yield f"{thing.id} has count {held}, but the observations give {tally.counts[thing.seq]}"
        expected = tally.weights + self.implied
        noticed = (space.thing(seq) for step in self.steps for seq in step.noticed)
        expected.update(edge_key(event.seq, EdgeType.INVOLVES, event.subject) for event in noticed if event)
        learned = {key for key in self.weights if unpack(key)[1] in {*COUNTED, EdgeType.OCCURRED_IN}}
        wrong = sorted(key for key in learned | expected.keys() if self.weights.get(key, 0) != expected[key])
        for first in range(0, len(wrong), PAGE):
            page = wrong[first : first + PAGE]
            stated = {edge.key for edge in space.edges(page) if edge.stated}
            for key in page:
                if key not in stated:
                    weight = f"{self._edge(key)} has weight {self.weights.get(key, 0):g}"
                    yield f"{weight}, but the observations give {expected[key]}"

    def _edge(self, key: int) -> str:
        source, kind, target, _ = unpack(key)
        ids = {node.seq: node.id for node in self.space.nodes([source, target])}
        return f"{kind.name} from {ids.get(source, 'nothing')} to {ids.get(target, 'nothing')}"
