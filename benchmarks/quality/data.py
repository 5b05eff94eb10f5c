"""The data folder: JSON Lines files, laid out as docs/quality.md describes."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import graphmem

Row = dict[str, Any]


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


def text_sets(data: Path) -> dict[str, list[Collection]]:
    """The conversations are scored together, and each sample of passages apart."""
    talks = [
        Collection(read(folder / "observations.jsonl"), read(folder / "questions.jsonl"), is_dialogue=True)
        for folder in sorted(data.glob("dialogue/*"))
    ]
    sets = {"dialogue": talks} if talks else {}
    for folder in sorted(data.glob("passages/*")):
        sample = Collection(read(folder / "notes.jsonl"), read(folder / "questions.jsonl"), is_dialogue=False)
        sets[f"passages/{folder.name}"] = [sample]
    return sets


@contextmanager
def scratch_memory(store: str, **options: Any) -> Iterator[graphmem.Memory]:
    with graphmem.open(store, space=f"quality-{uuid.uuid4().hex}", **options) as mem:
        try:
            yield mem
        finally:
            mem.erase()
