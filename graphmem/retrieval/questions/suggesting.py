"""Suggests questions that can be answered, in place of one that was declined."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Any

from graphmem.core.records import Entity, Event
from graphmem.episodic.history.kinds import IN_USE, everyday_word, states_meant
from graphmem.episodic.history.readings import has_readings
from graphmem.retrieval.questions.executor import wording
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.names import Names
from graphmem.retrieval.questions.reader.phrases import Choices
from graphmem.retrieval.recall.schema import Recollection

MAX_SUGGESTIONS, MAX_TRIED = 3, 8
_COMPARED, _NEAR_ENOUGH = 2_000, 0.75


def suggestions(
    scene: Scene, choices: list[Choices], recalled: Recollection | None, is_answered: Callable[[str], bool]
) -> list[str]:
    """Returns questions about what the words name, nearly name or brought to mind. Each has been tried."""
    things = list({thing.seq: thing for thing in _things(scene, choices, recalled)}.values())[
        :MAX_SUGGESTIONS
    ]
    own = [list(_questions(scene, thing)) for thing in things]
    in_turn = (each[rank] for rank in range(3) for each in own if rank < len(each))
    return list(islice(filter(is_answered, islice(in_turn, MAX_TRIED)), MAX_SUGGESTIONS))


def _things(scene: Scene, choices: list[Choices], recalled: Recollection | None) -> Iterator[Any]:
    names, phrases = scene.snapshot.view(Names), [phrase for each in choices for phrase in each[0]]
    yield from (thing for phrase in phrases for thing in phrase.exact or phrase.things if thing.seq >= 0)
    terms = [key[0] for key in islice(names.parts, _COMPARED)]
    for phrase in [each for each in phrases if each.slot in ("unknown", "part", "quantity")][
        :MAX_SUGGESTIONS
    ]:
        for near in get_close_matches(phrase.terms[-1], terms, 1, _NEAR_ENOUGH):
            yield from scene.snapshot.nodes(list(names.parts[near,])[:MAX_SUGGESTIONS])
    for node in recalled.nodes[:MAX_SUGGESTIONS] if recalled else ():
        yield from scene.snapshot.named(node.id or "", Entity)


def _questions(scene: Scene, thing: Any) -> Iterator[str]:
    if isinstance(thing, Event):
        yield from (f"When did {thing.label} last happen?", f"How often did {thing.label} happen?")
    elif not isinstance(thing, Entity):
        yield from (
            f"What is {wording.inside(thing.label)}?",
            f"What happened {wording.inside(thing.label)}?",
        )
    else:
        who, is_plural = wording.subject(scene, [thing])
        now, then = wording.be(is_plural, True), wording.be(is_plural, False)
        if has_readings(scene, thing):
            yield from (f"What {now} {who}?", f"When {then} {who} highest?")
        for state in sorted((states_meant(thing, IN_USE) or set()) & thing.state_counts.keys())[:1]:
            word = everyday_word(thing, state)
            yield from (f"{now.title()} {who} {word}?", f"When {then} {who} last {word}?")
        yield from (f"Where {now} {who}?", f"When {then} {who} last seen?")
