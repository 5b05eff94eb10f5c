"""Gives a prompt's context the exact answer to its query, and the state of each thing it names."""

from contextlib import suppress
from datetime import datetime

from graphmem.core.errors import InvalidInput, NotFound
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.questions.asking import answered
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.running import sentence
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.standing import place_of, state_of
from graphmem.retrieval.questions.reader.phrases import Choices, choices_in
from graphmem.retrieval.questions.reader.reading import read
from graphmem.retrieval.questions.schema import MAX_QUESTION

MAX_THINGS = 5


def briefing(
    space: Space, snapshot: Snapshot, text: str, now: datetime | None, stream: str | None
) -> list[tuple[str, str]]:
    """Returns lines with their labels, "answer" or "now"."""
    scene, lines, choices = Scene(space, snapshot, now, stream), list[tuple[str, str]](), list[Choices]()
    with suppress(Declined, InvalidInput, NotFound):
        choices = choices_in(scene, text[:MAX_QUESTION])
        # Notes reach a context by recall, which knows whose they are.
        if len(text) <= MAX_QUESTION and (reading := read(scene, choices)).query.want not in (
            "notes",
            "status",
        ):
            lines.append(("answer", answered(scene, reading).text))
    names = (
        phrase for each in choices for phrase in each[0] if phrase.slot == "name" and phrase.value == "entity"
    )
    named = (
        entity for phrase in names for entity in phrase.exact or phrase.things[: len(phrase.things) == 1]
    )
    for entity in list({e.seq: e for e in named if e.seen_at is not None}.values())[:MAX_THINGS]:
        found = (tell(scene, entity, scene.now) for tell in (place_of, state_of))
        said = dict.fromkeys(sentence(each.text) for each in found if each)
        new = [each for each in said if not any(each[1:-1] in line for _, line in lines)]
        lines += [("now", " ".join(new))] if new else []
    return lines
