"""How often `ask` is right and wrong on labelled questions."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.quality.data import moment, read, scratch_memory
from graphmem.results import Answer

# These sets hold only questions that were chosen for being answerable, or for having misled.
CHOSEN = {"diary", "tulving", "talks", "traps"}


def question_table(data: Path, store: str) -> dict[str, dict[str, float]]:
    """Returns each set's share right of the answerable questions, and wrong of the answers given."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for folder in sorted(data.glob("questions/*/*")):
        name = folder.parent.name
        with scratch_memory(store) as mem:
            mem.observe_many(read(folder / "observations.jsonl"))
            for asked in read(folder / "questions.jsonl"):
                answer = None
                for question in [*asked.get("before", []), asked["question"]]:
                    answer = mem.ask(question, now=asked["now"], after=answer)
                assert answer is not None
                right = answer.understood and is_right(asked["kind"], asked["answer"], answer)
                for pool in [name] if name in CHOSEN else [name, "unfiltered"]:
                    counts[pool].update(
                        answerable=int(asked["kind"] != "decline"),
                        given=int(answer.understood),
                        right=int(right),
                    )
    return {
        name: {
            "right": count["right"] / max(count["answerable"], 1),
            "wrong": (count["given"] - count["right"]) / max(count["given"], 1),
        }
        for name, count in sorted(counts.items())
    }


def is_right(kind: str, expected: Any, answer: Answer) -> bool:
    value: Any = answer.value
    values = value if isinstance(value, list) else [value]
    match kind:
        case "decline":
            return False
        case "any_of":
            return any(is_right(shape["kind"], shape["answer"], answer) for shape in expected)
        case "yes_no":
            return value is expected
        case "count":
            return type(value) is int and value == expected
        case "number":
            return type(value) in (int, float) and bool(
                abs(value - expected) <= max(0.011, abs(expected) * 0.002)
            )
        case "seconds":
            return isinstance(value, timedelta) and bool(abs(value.total_seconds() - expected) <= 1)
        case "time":
            return values[:1] == [moment(expected)]
        case "times":
            return values == list(map(moment, expected))
        case "set":
            return set(_folded(value)) == set(_folded(expected))
        case "list":
            return _folded(value) == _folded(expected)
        case "one_of_days":
            return bool(_folded(value)) and set(_folded(value)) <= set(expected)
        case "notes":
            return {note.id for note in answer.notes} == set(expected)
    raise ValueError(f"a label has the unknown kind {kind!r}")


def _folded(value: Any) -> list[str]:
    """Returns one item or a list of them as folded text. A time counts as its day."""
    listed = [] if value is None else value if isinstance(value, list) else [value]
    return [(str(item)[:10] if isinstance(item, date) else str(item)).casefold() for item in listed]
