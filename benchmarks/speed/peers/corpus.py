"""What every peer's script shares. They run in their own environments, where graphmem is not installed.

Each is given a folder that holds corpus.json and vectors.f32, and prints its timings as JSON.
"""

import json
import sys
from array import array
from collections.abc import Awaitable, Callable, Sized
from pathlib import Path
from time import perf_counter
from typing import Any, NoReturn

K = 10
FOLDER = Path(sys.argv[1])
_corpus = json.loads((FOLDER / "corpus.json").read_text())
NOTES: list[dict[str, Any]] = _corpus["notes"]
QUESTIONS: list[str] = _corpus["questions"]

_numbers = array("f", (FOLDER / "vectors.f32").read_bytes())
_texts = [note["text"] for note in NOTES] + QUESTIONS
DIMENSIONS = len(_numbers) // len(_texts)
_vectors = {text: _numbers[i * DIMENSIONS : (i + 1) * DIMENSIONS].tolist() for i, text in enumerate(_texts)}


def vector(text: str) -> list[float]:
    """Embedded beforehand, so that it costs nothing here."""
    return _vectors[text]


def refuse(*arguments: object, **keywords: object) -> NoReturn:
    raise AssertionError("a model was called, though only retrieval is measured")


async def report(search: Callable[[str], Awaitable[Sized]]) -> None:
    seconds = []
    for question in QUESTIONS:
        start = perf_counter()
        found = await search(question)
        seconds.append(perf_counter() - start)
        assert len(found) == K, f"{len(found)} results for {question!r}"
    print(json.dumps(seconds))
