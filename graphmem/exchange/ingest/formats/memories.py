"""Other programs' memories, as notes, entities and facts: mem0's dumps and the MCP memory server's file."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from graphmem.core.batches import in_chunks
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Send
from graphmem.core.values import MOVED_ID
from graphmem.exchange.ingest.fingerprints import digest_of
from graphmem.exchange.ingest.formats.logs.columns import SUBJECTS, usual_field
from graphmem.exchange.ingest.formats.logs.json_rows import is_json, json_rows
from graphmem.exchange.ingest.formats.logs.reader import Options
from graphmem.exchange.ingest.formats.logs.timestamps import Clock
from graphmem.exchange.ingest.source import BadRow, Row, Source, Undecided
from graphmem.semantic.facts.schema import ADD_FACTS, NewFact, NewFacts
from graphmem.semantic.graph.schema import ADD_NODE, NewNode
from graphmem.semantic.notes.schema import REMEMBER, NewNote, NewNotes, Remembered

MAX_RECORDS = 200_000
_SNIFFED = 5
# The lists in what mem0's `get_all` and the memory server's `read_graph` return.
_LISTS = ("results", "entities", "relations")
_MEM0_SCOPES = ("user_id", "agent_id", "app_id", "run_id", "actor_id", "role")


@dataclass
class Memories:
    """What has been read and checked."""

    entities: list[NewNode] = field(default_factory=list)
    notes: list[NewNote] = field(default_factory=list)
    facts: list[NewFact] = field(default_factory=list)

    def counts(self) -> dict[str, int]:
        return {name: len(items) for name, items in vars(self).items()}


def holds_memories(source: Source, options: Options) -> bool:
    """Whoever names columns or records means the file to be read as a log."""
    if options.mapping or options.records or not is_json(source):
        return False
    rows = (row for row in islice(json_rows(source), _SNIFFED) if isinstance(row, Row))
    return any(_kind(record) for row in rows for record in islice(_records(row), _SNIFFED))


def read_memories(source: Source, options: Options, into: Memories) -> Iterator[BadRow]:
    """Adds what is good to `into`, and yields the rest."""

    def times() -> Iterator[Any]:
        rows = (row for row in json_rows(source, unwrap=False) if isinstance(row, Row))
        return (time for row in rows for r in _records(row) if _kind(r) == "memory" and (time := _time(r)))

    clock = Clock(options.zone, times, options.day_first, options.time_unit, None)
    for row in json_rows(source, unwrap=False):
        if isinstance(row, BadRow):
            yield row
            continue
        if row.cells.get("next"):
            source.notice("it names a next page, so it may hold only some of the memories")
        for position, record in enumerate(_records(row), 1):
            try:
                _read(record, clock, into)
            except Undecided as doubt:
                raise source.error(str(doubt), row.line) from None
            except (InvalidInput, ValueError) as error:
                yield BadRow(row.line, str(error) if record is row.cells else f"record {position}: {error}")
            if sum(into.counts().values()) > MAX_RECORDS:
                raise source.error(f"one run may have {MAX_RECORDS:,} notes, entities and facts; split it")


def store_memories(send: Send, memories: Memories) -> int:
    """Returns how many of the notes were there already."""
    for entity in memories.entities:
        send(ADD_NODE, entity)
    in_chunks(memories.facts, NewFact, lambda chunk: send(ADD_FACTS, NewFacts.model_construct(chunk)))
    sent = in_chunks(memories.notes, NewNote, lambda chunk: send(REMEMBER, NewNotes.model_construct(chunk)))
    return sum(each.duplicates for each in sent if isinstance(each, Remembered))


def _records(row: Row) -> Iterator[Any]:
    lists = [row.cells[name] for name in _LISTS if isinstance(row.cells.get(name), list)]
    return (record for records in lists or [[row.cells]] for record in records)


def _kind(record: Any) -> str | None:
    """None also for a row of a log, which may have a column such as "memory" beside its sensor."""
    if not isinstance(record, dict) or any(usual_field(key) in SUBJECTS for key in record):
        return None
    if "memory" in record and "id" in record:
        return "memory"
    if "entityType" in record and "observations" in record:
        return "entity"
    is_relation = "relationType" in record or record.keys() >= {"source", "relationship"}
    return "relation" if is_relation else None


def _read(record: Any, clock: Clock, into: Memories) -> None:
    match _kind(record):
        case "memory":
            into.notes.append(_memory(record, clock))
        case "entity":
            name, said = _text(record, "name"), record["observations"]
            if not isinstance(said, list) or not all(isinstance(text, str) for text in said):
                raise ValueError("its observations are not a list of texts")
            notes = [_note(text=text, about=[name]) for text in said if text.strip()]
            properties = {"category": record["entityType"]} if record["entityType"] else {}
            into.entities.append(NewNode(node_type="entity", label=name, properties=properties))
            into.notes += notes
        case "relation":
            into.facts.append(
                NewFact(
                    subject=_text(record, "from", "source"),
                    relation=_text(record, "relationType", "relationship"),
                    object=_text(record, "to", "target", "destination"),
                )
            )
        case _:
            raise ValueError(f"expected a memory, an entity or a relation, but found {record!r:.60}")


def _memory(record: dict[str, Any], clock: Clock) -> NewNote:
    """Its key makes a later dump's version of it replace this one."""
    metadata, time = record.get("metadata") or {}, _time(record)
    if not isinstance(metadata, dict):
        raise ValueError("its metadata is not an object")
    owner = record.get("user_id") or record.get("agent_id")
    return _note(
        text=_text(record, "memory"),
        key=f"mem0:{_text(record, 'id')}",
        time=clock.start(time).isoformat() if time else None,
        actor=owner and str(owner),
        tags=record.get("categories") or [],
        properties=metadata | {name: record[name] for name in _MEM0_SCOPES if record.get(name)},
    )


def _time(record: dict[str, Any]) -> Any:
    return record.get("updated_at") or record.get("created_at")


def _note(**fields: Any) -> NewNote:
    """Its id follows from its content, so it is stored once, and stays forgotten."""
    return NewNote(id=f"{MOVED_ID}{digest_of(json.dumps(fields, sort_keys=True).encode()).hex()}", **fields)


def _text(record: dict[str, Any], *names: str) -> str:
    value = next((record[name] for name in names if name in record), None)
    if type(value) not in (str, int) or not str(value).strip():
        raise ValueError(f"it has no text under {' or '.join(map(repr, names))}")
    return str(value)
