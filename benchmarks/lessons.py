"""Do lessons from earlier runs come up before the same error is made again?

    python -m benchmarks.lessons DATA/agents/tau_airline.jsonl

The file has one run a line, with `trial`, `reward` and OpenAI-style `messages`, as tau-bench records them
(Yao and others, 2024; github.com/sierra-research/tau-bench, MIT). The last trial is held out.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import graphmem


def kind(message: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
    """An error's tool, and its words that hold no digit. It is worked out apart from graphmem's masking."""
    return message["name"], words(message["content"].removeprefix("Error:"))


def words(text: str) -> tuple[str, ...]:
    return tuple(word for word in re.findall(r"\w+", text.lower()) if not re.search(r"\d", word))


def errors(run: dict[str, Any]) -> list[int]:
    messages = run["messages"]
    return [at for at, m in enumerate(messages) if m["role"] == "tool" and m["content"].startswith("Error")]


def measure(mem: graphmem.Memory, path: Path) -> dict[str, int]:
    runs = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    last = max(run["trial"] for run in runs)
    known = set()
    for run in runs:
        if run["trial"] < last:
            task = next(m["content"] for m in run["messages"] if m["role"] == "user")
            mem.reflect(task=task, trace=run["messages"], outcome=run["reward"] == 1)
            known |= {kind(run["messages"][at]) for at in errors(run)}
    counts = Counter(errors=0, seen_before=0, warned=0, warned_first=0, warned_without_call=0)
    for run in runs:
        for at in errors(run) if run["trial"] == last else []:
            counts["errors"] += 1
            if kind(run["messages"][at]) in known:
                counts.update(seen_before=1, **_warnings(mem, run["messages"], at))
    lessons = mem.lessons()
    return {
        "lessons": sum(lesson.memory_type == "reflection" for lesson in lessons),
        "strategies": sum(lesson.memory_type == "strategy" for lesson in lessons),
        "leaked": sum(bool(re.search(r"[A-Za-z_]\d|\d{3}|@", lesson.text)) for lesson in lessons),
        **counts,
    }


def _warnings(mem: graphmem.Memory, messages: list[dict[str, Any]], at: int) -> dict[str, int]:
    asked = max(before for before in range(at) if messages[before].get("tool_calls"))
    pending = next(c for c in messages[asked]["tool_calls"] if c["id"] == messages[at]["tool_call_id"])
    query = next(m["content"] for m in reversed(messages[:asked]) if m["role"] == "user")
    tool, said = kind(messages[at])

    def matches(pending_call: Any) -> list[bool]:
        lessons = mem.context(query, messages=messages[:asked], pending_call=pending_call).lessons
        return [part.label == tool and " ".join(said) in " ".join(words(part.text)) for part in lessons]

    found = matches(pending)
    return {"warned": any(found), "warned_first": any(found[:1]), "warned_without_call": any(matches(None))}


if __name__ == "__main__":
    for mode in ("full", "lite"):
        with graphmem.open(":memory:", settings={"lessons": {"mode": mode}}) as memory:
            print(mode, measure(memory, Path(sys.argv[1])))
