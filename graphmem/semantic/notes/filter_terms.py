"""The terms under which the text index finds notes by key, actor, tag, type and property."""

import hashlib
import json
from typing import Any

from graphmem.core.records import NoteRecord
from graphmem.core.values import fold_name

KEYED = "keyed"


def fields_of(note: NoteRecord) -> tuple[str, ...]:
    return (
        of_type(note.memory_type),
        *([] if note.key is None else [KEYED, of_key(note.key)]),
        *([] if note.actor is None else [of_actor(note.actor)]),
        *map(of_tag, note.tags),
        *sorted(of_property(name, value) for name, value in note.properties.items()),
    )


def of_type(memory_type: str) -> str:
    return f"type:{memory_type}"


def of_key(key: str) -> str:
    return f"key:{key}"


def of_actor(actor: str) -> str:
    return f"actor:{fold_name(actor)}"


def of_tag(tag: str) -> str:
    return f"tag:{fold_name(tag)}"


def of_property(name: str, value: Any) -> str:
    """A digest, as a value may be large. 1 and 1.0 are one value, and true is another."""
    text = json.dumps([name, _canonical(value)], sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _canonical(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
