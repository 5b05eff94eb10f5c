"""The property in which a note keeps what its text was made from: a heading, or a framework's item.

Correcting or forgetting the words must reach that copy too.
"""

import json
from collections.abc import Iterator
from typing import Any

from graphmem.core.records import NoteRecord

# How the key of a LangGraph item begins, and the property that holds an Agents session's item as JSON.
LANGGRAPH_KEY, SESSION_ITEM = "langgraph/", "session_item"


def searched_text(note: NoteRecord) -> str:
    """Its text, with what its original holds besides."""
    if (note.key or "").startswith(LANGGRAPH_KEY):
        return "\n".join([note.text, *_leaves(note.properties.get("value"))])
    heading = note.properties.get("heading") if "document" in note.properties else None
    return f"{heading}\n{note.text}" if heading else note.text


def corrected_properties(note: NoteRecord, text: str) -> dict[str, Any]:
    """Its properties once its text is `text`. What the old text didn't show stays."""
    properties = dict(note.properties)
    if (note.key or "").startswith(LANGGRAPH_KEY) and "value" in properties:
        properties["value"] = _reworded(properties["value"], "", note.text, text)
    elif isinstance(properties.get(SESSION_ITEM), str):
        properties[SESSION_ITEM] = json.dumps(_reworded(session_item(note), "", note.text, text))
    elif "document" in properties and str(properties.get("heading", "")) not in text:
        del properties["heading"]
    return properties


def session_item(note: NoteRecord) -> dict[str, Any]:
    """Empty for a note that is no item of a session."""
    try:
        item = json.loads(note.properties[SESSION_ITEM])
    except (KeyError, TypeError, ValueError):
        return {}
    return item if isinstance(item, dict) else {}


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None:
        yield str(value)


def _reworded(value: Any, name: str, old: str, new: str) -> Any:
    """A value that filled lines of the old text takes the new text's line of its name, or else all of it."""
    if isinstance(value, dict):
        return {key: _reworded(inner, key, old, new) for key, inner in value.items()}
    if isinstance(value, list):
        return [_reworded(inner, name, old, new) for inner in value]

    def is_in(text: str) -> bool:
        lines = "\n".join(["", *map(str.strip, text.split("\n")), ""])
        own = "\n".join(map(str.strip, str(value).strip().split("\n")))
        return any(f"\n{lead}{own}\n" in lines for lead in ("", f"{name}: "))

    if value in (None, "") or is_in(new) or not is_in(old):
        return value
    named = (line.removeprefix(f"{name}: ") for line in new.split("\n") if line.startswith(f"{name}: "))
    return next(named, new)
