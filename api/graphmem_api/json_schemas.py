"""Rewrites pydantic's JSON schemas for the programs that read them: MCP clients and generators of types."""

import json
from collections.abc import Callable, Iterator
from typing import Any

Schema = dict[str, Any]

_ONE, _LISTS, _MAPS = (
    ("items", "additionalProperties", "propertyNames"),
    ("anyOf", "oneOf", "allOf"),
    ("properties", "$defs"),
)
# A model needs none of these to write a call. The server applies them, and names what breaks one.
_UNNEEDED = {
    "title",
    "default",
    "pattern",
    "minimum",
    "minItems",
    "minLength",
    "maxLength",
    "maxItems",
    "prefixItems",
    "additionalProperties",
}


def for_a_model(schema: Schema, stand_ins: dict[str, Schema], unlisted: frozenset[str]) -> Schema:
    """Returns a tool's schema without what only costs tokens. An optional field may still be sent as null.

    `stand_ins` replace the definitions that have their names. `unlisted` names those, and fields as
    `Query.uncut`, that are accepted but not shown.
    """
    schema = _rewritten(schema, lambda part: _shortened(_portable(part)))
    for name, definition in list(schema.get("$defs", {}).items()):
        definition.pop("description", None)
        for field in [each for each in definition.get("properties", ()) if f"{name}.{each}" in unlisted]:
            del definition["properties"][field]
        schema["$defs"][name] = stand_ins.get(name, definition)
        if name in unlisted:
            del schema["$defs"][name]
    return dict(schema)


def for_generators(document: Schema) -> None:
    """Edits an OpenAPI document so that a request's field that has a default is optional in generated types.

    Generators take a `default` to mean that the field is always there, so it moves into the description.
    """
    schemas = document["components"]["schemas"]
    bodies = [
        operation.get("requestBody") for path in document["paths"].values() for operation in path.values()
    ]
    requested, waiting = set[str](), list(_references(bodies))
    while waiting:
        if (name := waiting.pop()) not in requested:
            requested.add(name)
            waiting += _references(schemas[name])
    for name, schema in schemas.items():
        portable = _rewritten(schema, _portable)
        schemas[name] = _rewritten(portable, _without_default) if name in requested else portable
    for path in document["paths"].values():
        for parameter in (each for operation in path.values() for each in operation.get("parameters", ())):
            parameter["schema"] = _rewritten(parameter["schema"], _portable)


def _rewritten(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """Returns a copy in which each part has been changed, the innermost first."""
    if not isinstance(schema, dict):
        return schema
    parts = {key: _rewritten(schema[key], change) for key in _ONE if key in schema}
    parts |= {
        key: [_rewritten(each, change) for each in schema[key]]
        for key in (*_LISTS, "prefixItems")
        if key in schema
    }
    parts |= {
        key: {name: _rewritten(each, change) for name, each in schema[key].items()}
        for key in _MAPS
        if key in schema
    }
    return change(schema | parts)


def _portable(part: Schema) -> Schema:
    """Gives an array `items` and anchors a pattern, since some programs refuse a schema without them."""
    if part.get("type") == "array" and "items" not in part:
        kinds = list({json.dumps(each): each for each in part.get("prefixItems", [{}])}.values())
        part["items"] = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
    for values in part.pop("patternProperties", {}).values():
        # Generators don't know that keyword, and would give the map no type.
        part["additionalProperties"] = _rewritten(values, _portable)
    if not part.get("pattern", "^").startswith("^"):
        part["pattern"] = rf"^[\s\S]*(?:{part['pattern']})[\s\S]*$"
    return part


def _shortened(part: Schema) -> Schema:
    part = {key: value for key, value in part.items() if key not in _UNNEEDED}
    kinds = [each for each in part.pop("anyOf", ()) if each != {"type": "null"}]
    if any(each.get("format") == "date-time" for each in kinds):
        # That format demands an offset, which a time may leave out.
        kinds = [{"type": "string"}]
    # Where a list or one item of it will do, a model is told of the list alone.
    kinds = [each for each in kinds if not any(each == other.get("items") for other in kinds)]
    return kinds[0] | part if len(kinds) == 1 else part | ({"anyOf": kinds} if kinds else {})


def _without_default(part: Schema) -> Schema:
    if (default := part.pop("default", None)) is not None:
        told = f"By default {json.dumps(default)}."
        part["description"] = f"{part['description'].rstrip('.')}. {told}" if "description" in part else told
    return part


def _references(data: Any) -> Iterator[str]:
    if isinstance(data, dict) and isinstance(data.get("$ref"), str):
        yield data["$ref"].rpartition("/")[2]
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _references(inner)
