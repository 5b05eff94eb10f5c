"""Gives a prompt's context the exact answer to its query, and the state of each thing it names."""

from contextlib import suppress
from datetime import datetime

from graphmem.core.errors import InvalidInput
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.running import run
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.standing import place_of, state_of
from graphmem.retrieval.questions.reader.grounding import entities_in, ground
from graphmem.retrieval.questions.reader.reading import read
from graphmem.retrieval.questions.reader.tagging import tagged
from graphmem.retrieval.questions.reader.vocabulary import Tag
from graphmem.retrieval.questions.schema import MAX_QUESTION

MAX_THINGS = 5


def briefing(
    space: Space, snapshot: Snapshot, text: str, now: datetime | None, stream: str | None
) -> list[tuple[str, str]]:
    """Lines with their labels, "answer" or "now"."""
    scene, lines = Scene(snapshot, now, stream), list[tuple[str, str]]()
    if len(text) <= MAX_QUESTION:
        with suppress(Declined, InvalidInput):
            query = read(scene, text)
            # Notes reach a context by recall, which knows whose they are.
            lines += [] if query.want == "notes" else [("answer", run(space, scene, query).text)]
    tokens = tagged(snapshot, text[:MAX_QUESTION], snapshot.when(scene.now), roughly=True)
    ground(scene, tokens)
    named = [token for token in tokens.find(Tag.NAME) if token.is_exact or len(token.things) == 1]
    placed = {e.seq: e for e in entities_in(named) if e.placed_at is not None or e.seen_at is not None}
    for entity in list(placed.values())[:MAX_THINGS]:
        found = (tell(scene, entity, scene.now) for tell in (place_of, state_of))
        said = [f"{each.text}." for each in found if each and not any(each.text in line for _, line in lines)]
        lines += [("now", " ".join(said))] if said else []
    return lines
