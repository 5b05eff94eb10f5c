"""The data folder: JSON Lines files, laid out as docs/quality.md describes."""

import json
import random
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import graphmem

Row = dict[str, Any]
T = TypeVar("T")

SPLIT_SEED = 4


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@dataclass(frozen=True)
class Collection:
    """Texts, and questions whose `evidence` lists the ids of the texts that answer them."""

    texts: list[Row]
    questions: list[Row]
    is_dialogue: bool

    @property
    def k(self) -> int:
        return 10 if self.is_dialogue else 5


def set_aside(items: list[T]) -> list[T]:
    """The seeded half that tuning must not see. A single item is kept."""
    places = random.Random(SPLIT_SEED).sample(range(len(items)), len(items) // 2)
    return [items[place] for place in sorted(places)] or items


def text_sets(data: Path, held_out: bool = False) -> dict[str, list[Collection]]:
    """The conversations of a set are scored together, and each sample of passages apart."""
    part = set_aside if held_out else list
    sets = {}
    for folder in [*data.glob("dialogue"), *sorted(data.glob("chats/*"))]:
        sets[folder.relative_to(data).as_posix()] = [
            Collection(read(talk / "observations.jsonl"), read(talk / "questions.jsonl"), is_dialogue=True)
            for talk in part(sorted(folder.iterdir()))
        ]
    for folder in sorted(data.glob("passages/*")):
        sample = Collection(
            read(folder / "notes.jsonl"), part(read(folder / "questions.jsonl")), is_dialogue=False
        )
        sets[f"passages/{folder.name}"] = [sample]
    return sets


@contextmanager
def scratch_memory(store: str, **options: Any) -> Iterator[graphmem.Memory]:
    with graphmem.open(store, space=f"quality-{uuid.uuid4().hex}", **options) as mem:
        try:
            yield mem
        finally:
            mem.erase()
