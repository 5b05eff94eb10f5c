"""A seeded world for a robot to patrol, and seeded notes. Places, things, events and words are Zipfian."""

import random
from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, count, islice, product
from typing import Any

SEED = 0
PLACES, THINGS, EVENTS = 200, 2_000, 50
HUB = "kitchen"
# No visit follows one to the same place, so going to the hub a third of the time gives it a quarter.
TO_HUB = 1 / 3
LEAST_AT_HOME = 6
SEEN = (3, 6)
# The chance that a thing is carried off after it is seen: from home to one of its haunts, and back.
LEAVES, RETURNS, HAUNTS = 0.02, 0.5, 2
# Every tenth thing is on or off.
SWITCHED, FLIPS = 10, 0.2
START, PAUSE_SECONDS = 1_767_225_600, (180, 420)

WORDS, NOTE_WORDS, QUESTION_WORDS, SPEAKERS, TURNS = 20_000, (8, 30), 6, 20, 50
COMMON = "the I to and a you it of that is in my for was with so have on this me we be but are at what"

Row = dict[str, Any]


def zipf(rng: random.Random, size: int) -> int:
    """A rank below `size`, whose chance is proportional to 1 / (rank + 1)."""
    return bisect(_HARMONIC, rng.random() * _HARMONIC[size - 1])


_HARMONIC = list(accumulate(1 / rank for rank in range(1, WORDS + 1)))


def place_name(place: int) -> str:
    return f"room {place}" if place else HUB


def observations(seed: int = SEED) -> Iterator[Row]:
    """Without end. Each is a visit to another place than the last, and so makes one episode."""
    rng = random.Random(seed)
    homes = [t % PLACES if t < LEAST_AT_HOME * PLACES else zipf(rng, PLACES) for t in range(THINGS)]
    haunts = [[zipf(rng, PLACES) for _ in range(HAUNTS)] for _ in homes]
    contents = [[t for t in range(THINGS) if homes[t] == place] for place in range(PLACES)]
    on: set[int] = set()
    place, time = 0, START
    while True:
        place = _next_place(rng, place)
        time += rng.randint(*PAUSE_SECONDS)
        seen = _some(rng, contents[place], rng.randint(*SEEN))
        on ^= {thing for thing in seen if thing % SWITCHED == 0 and rng.random() < FLIPS}
        yield {
            "time": time,
            "location": place_name(place),
            "entities": [_sighting(thing, thing in on) for thing in seen],
            "events": [f"task {(place + zipf(rng, EVENTS)) % EVENTS}"],
        }
        for thing in seen:
            at_home = homes[thing] == place
            if rng.random() < (LEAVES if at_home else RETURNS):
                contents[place].remove(thing)
                contents[rng.choice(haunts[thing]) if at_home else homes[thing]].insert(0, thing)


def _next_place(rng: random.Random, last: int) -> int:
    if last and rng.random() < TO_HUB:
        return 0
    return next(place for _ in count() if (place := zipf(rng, PLACES)) not in (0, last))


def _some(rng: random.Random, things: list[int], wanted: int) -> list[int]:
    chosen: dict[int, None] = {}
    while len(chosen) < min(wanted, len(things)):
        chosen[things[zipf(rng, len(things))]] = None
    return list(chosen)


def _sighting(thing: int, is_on: bool) -> str | Row:
    label = f"thing {thing}"
    return label if thing % SWITCHED else {"label": label, "state": "on" if is_on else "off"}


def labels(observation: Row) -> list[str]:
    return [entity if isinstance(entity, str) else entity["label"] for entity in observation["entities"]]


def cue(observation: Row) -> Row:
    """What the robot has just seen, as four cues. A quarter of these name the hub."""
    return {
        "location": observation["location"],
        "entities": labels(observation)[:2],
        "events": observation["events"],
    }


def notes(seed: int = SEED) -> Iterator[Row]:
    """Without end: turns of conversations, in English's commonest words and made-up rarer ones."""
    rng = random.Random(seed)
    syllables = ["".join(letters) for letters in product("bdfgklmnprstvz", "aiou")]
    words = ["".join(parts) for parts in islice(product(syllables, repeat=3), WORDS)]
    rng.shuffle(words)
    words = COMMON.split() + words
    for number in count():
        conversation = number // TURNS
        yield {
            "id": f"n{number}",
            "time": START + 60 * number,
            "stream": f"chat {conversation % SPEAKERS}",
            "actor": f"Speaker{(conversation + number % 2) % SPEAKERS}",
            "text": " ".join(words[zipf(rng, WORDS)] for _ in range(rng.randint(*NOTE_WORDS))),
        }


def questions(texts: list[str], wanted: int, seed: int = SEED) -> list[str]:
    """Each is a few words of one of the texts, common ones among them."""
    rng = random.Random(seed)
    return [" ".join(rng.sample(text.split(), QUESTION_WORDS)) for text in rng.sample(texts, wanted)]
