"""An answer's evidence as ways through the graph, so that a picture shows what the sentence says."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from graphmem.core.records import Entity, Event, Location, Thing
from graphmem.episodic.history.schema import Change, Span
from graphmem.episodic.prediction.schema import Oddity
from graphmem.episodic.spatial.schema import Located
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.schema import MAX_TRAILS, Answer, Trail
from graphmem.semantic.facts.schema import Fact

# A thing's type and name, and the word that leads to it from the one before.
Stop = tuple[type[Thing], str | None, str]


def trails_of(scene: Scene, answer: Answer) -> list[Trail]:
    """Returns the distinct ways, latest first. Where some lead to what the answer names, only those."""
    ways = list(dict.fromkeys(tuple(stop for stop in way if stop[1]) for way in _ways(answer)))
    named = {
        each
        for each in (answer.value if isinstance(answer.value, list) else [answer.value])
        if type(each) is str
    }
    ways = [way for way in ways if any(name in named for _, name, _ in way)] or ways
    return list(islice(filter(None, (_trail(scene, answer, way) for way in ways)), MAX_TRAILS))


def _ways(answer: Answer) -> Iterator[list[Stop]]:
    query = answer.query
    if query and query.want == "cause" and answer.chain:
        names = [answer.chain[0].effect, *(link.cause for link in answer.chain)]
        yield [(Thing, name, "causes") for name in names[::-1]]
    elif query and query.want == "search" and answer.series:
        yield [(Entity, query.category, ""), (Location, answer.series.keys[0], "likely in")]
    else:
        yield from map(_way, answer.evidence[::-1])


def _way(item: Any) -> list[Stop]:
    match item:
        case Span(kind="event"):
            return [(Entity, item.entity, ""), (Event, item.label, "in"), (Location, item.location, "at")]
        case Span():
            return [(Entity, item.entity, ""), (Location, item.location, "in")]
        case Fact():
            target = str(item.object) if item.object_id is not None else None
            return [(Entity, item.subject, ""), (Entity, target, item.relation.replace("_", " "))]
        case Change(kind="changed_state") | Oddity():
            return [(Thing, item.node_id, "")]
        case Change(kind="vanished"):
            return [(Entity, item.node_id, ""), (Location, item.before, "gone from")]
        case Change():
            return [(Entity, item.node_id, ""), (Location, item.after, "to")]
        case Located():
            return [(Entity, item.node_id, ""), (Location, item.location, "in")]
    return []


def _trail(scene: Scene, answer: Answer, way: tuple[Stop, ...]) -> Trail | None:
    """Leaves out what is no node, such as a zone, and a label that several things bear."""
    asked = [*answer.query.entities, *answer.query.locations] if answer.query else []
    stops = []
    for kind, name, word in way:
        things = scene.snapshot.named(name or "", kind)
        things = [thing for thing in things if thing.id in asked] or things
        stops += [(things[0], word)] if len(things) == 1 else []
    if not stops:
        return None
    return Trail(
        node_ids=[thing.id for thing, _ in stops],
        labels=[thing.label for thing, _ in stops],
        links=[word for _, word in stops[1:]],
    )
