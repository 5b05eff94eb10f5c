"""Reading the episodic-agent project's episodes, nodes and edges, in their real and documented forms."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from graphmem.core.batches import in_batches
from graphmem.core.errors import InvalidInput
from graphmem.core.handle import Send
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.models import Model
from graphmem.episodic.episodes.schema import MAX_STATED_COUNT, NewEpisode
from graphmem.exchange.ingest.formats.logs.json_rows import json_rows
from graphmem.exchange.ingest.progress import Progress
from graphmem.exchange.ingest.source import BadRow, Row, Source
from graphmem.exchange.transfer.schema import ADOPT, EDGES, EPISODES, NODES, Adopt, Transferred
from graphmem.semantic.graph.schema import NewEdge, NewNode

_THINGS = (NodeType.LOCATION, NodeType.ENTITY, NodeType.EVENT, NodeType.CONCEPT)
_OUR_EDGE_ID = re.compile(r"[a-z_]+(:\d+){2,3}")

Record = dict[str, Any]


class ForeignRun:
    """A folder that is checked whole when this is made, and read again when it is sent."""

    def __init__(self, folder: Path, *, skip_bad: bool) -> None:
        self._sources = {
            name: Source(str(folder / name), folder / name, remedy="save it as UTF-8")
            for name in (NODES, EPISODES, EDGES)
            if (folder / name).is_file()
        }
        if not self._sources:
            raise InvalidInput(f"{folder} holds no {EPISODES}, {NODES} or {EDGES}")
        self._episode_ids = {str(row.cells.get("episode_id")) for row in self._good_rows(EPISODES)}
        # A node may stand for an episode, which is a node itself here: node id -> episode id, and back.
        self._episode_of: dict[str, str] = {}
        self._node_of: dict[str, Record] = {}
        self._warnings: dict[str, None] = {}
        self._skip_bad = skip_bad
        self._total = sum(1 for _ in self._records())

    def send(self, send: Send, on_progress: Progress) -> Transferred:
        counts: Counter[str] = Counter()
        assumed = [f"{each.name}: {text}" for each in self._sources.values() for text in each.notices]
        done, warnings = 0, [*assumed, *self._warnings]
        for batch in in_batches(self._records(), lambda item: len(item[1].model_dump_json())):
            parts: dict[str, Any] = {part: [each for of, each in batch if of == part] for part in dict(batch)}
            added = send(ADOPT, Adopt(**parts))
            counts.update(added.model_dump(exclude={"warnings"}))
            warnings += added.warnings
            done += len(batch)
            on_progress(done, self._total)
        return Transferred._parse({**counts, "warnings": warnings})

    def _good_rows(self, name: str) -> Iterator[Row]:
        rows = json_rows(self._sources[name]) if name in self._sources else ()
        return (row for row in rows if isinstance(row, Row))

    def _records(self) -> Iterator[tuple[str, Model]]:
        readers: dict[str, Callable[[Record], Model | None]]
        readers = {NODES: self._node, EPISODES: self._episode, EDGES: self._edge}
        for name, source in self._sources.items():
            torn: BadRow | None = None
            for row in json_rows(source):
                if torn:
                    self._reject(source, torn)
                torn = row if isinstance(row, BadRow) else None
                if isinstance(row, Row) and (record := self._read(source, row, readers[name])):
                    yield name.removesuffix(".jsonl"), record
            if torn:
                self._warnings[f"{source.name}, line {torn.line}: the torn last line was skipped"] = None

    def _read(self, source: Source, row: Row, reader: Callable[[Record], Model | None]) -> Model | None:
        try:
            return reader(_finite(row.cells))
        except (InvalidInput, RecursionError) as error:
            self._reject(source, BadRow(row.line, str(error)))
            return None

    def _reject(self, source: Source, row: BadRow) -> None:
        if not self._skip_bad:
            raise source.error(
                f"{row.cause}. Nothing was written; --skip-bad leaves such lines out", row.line
            )
        self._warnings[f"{source.name}, line {row.line} was skipped: {row.cause}"] = None

    def _node(self, record: Record) -> NewNode | None:
        node_id, named = (
            _id(record, "node_id", "id"),
            record.pop("node_type", None) or record.pop("type", None),
        )
        kind = str(named).strip().lower()
        if kind == NodeType.EPISODE and self._stands_for_episode(node_id, record):
            return None
        fields = {
            "label": str(record.pop("label", None) or node_id),
            **_take(record, "created_at", "updated_at"),
        }
        properties = _properties(record)
        if kind not in _THINGS and named is not None:
            properties["node_type"] = named
        if kind == NodeType.LOCATION and "room_guid" in properties:
            properties.setdefault("guid", properties["room_guid"])
        known = kind if kind in _THINGS else NodeType.CONCEPT
        return NewNode._parse({"node_id": node_id, "node_type": known, "properties": properties, **fields})

    def _stands_for_episode(self, node_id: str, record: Record) -> bool:
        properties = _properties(dict(record))
        for name in (node_id, properties.get("source_id"), properties.get("episode_id")):
            if isinstance(name, str) and name in self._episode_ids:
                self._episode_of.setdefault(node_id, name)
                self._node_of.setdefault(name, {"node_id": node_id, **record})
                return True
        return False

    def _episode(self, record: Record) -> NewEpisode:
        episode_id = _id(record, "episode_id", "id")
        fields = _take(record, "start_time", "end_time", "step_count", "location_label")
        fields |= _take(record, "boundary_reason", "source_acf_id", "stream")
        fields.setdefault("end_time", fields.get("start_time"))
        fields["entities"] = [_entity(each) for each in _members(record, "entities")]
        events = Counter(_event(each) for each in _members(record, "events"))
        fields["events"] = [
            {"label": label, "count": min(n, MAX_STATED_COUNT)} for label, n in events.items()
        ]
        if episode_id in self._node_of:
            record["node"] = self._node_of[episode_id]
        episode = NewEpisode._parse({"episode_id": episode_id, "properties": _properties(record), **fields})
        if (episode.start_time.tzinfo is None) != (episode.end_time.tzinfo is None):
            raise InvalidInput("only one of start_time and end_time has a time zone")
        if episode.end_time < episode.start_time:
            self._warnings[f"the episode {episode_id!r} ends before its start, so its end was dropped"] = None
            episode.end_time = episode.start_time
        return episode

    def _edge(self, record: Record) -> NewEdge:
        digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:24]
        edge_id = _id(record, "edge_id", "id") if record.keys() & {"edge_id", "id"} else f"edge-{digest}"
        named = record.pop("edge_type", None) or record.pop("type", None)
        source = _id(record, "source_node_id", "source_id", "source")
        target = _id(record, "target_node_id", "target_id", "target")
        fields = _take(record, "weight", "created_at", "updated_at")
        properties = _properties(record)
        kind = next((kind for kind in EdgeType if kind == str(named).strip().lower()), None)
        if kind is None and named is not None:
            properties["edge_type"] = named
        return NewEdge(
            # An id like a generated one isn't stored, so a second import wouldn't know it.
            edge_id=f"edge-{edge_id}" if _OUR_EDGE_ID.fullmatch(edge_id) else edge_id,
            edge_type=kind or EdgeType.RELATED_TO,
            source_id=self._episode_of.get(source, source),
            target_id=self._episode_of.get(target, target),
            properties=properties,
            **fields,
        )


def _finite(value: Any) -> Any:
    """Python writes NaN into JSON, which has no such value."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _id(record: Record, *names: str) -> str:
    for name in names:
        if isinstance(record.get(name), str | int):
            return str(record.pop(name))
    raise InvalidInput(f"it has no {' or '.join(names[:-1])}")


def _take(record: Record, *names: str) -> Record:
    return {name: value for name in names if (value := record.pop(name, None)) not in (None, "")}


def _properties(record: Record) -> Record:
    """What is left of a record, with its `extras` and `properties` lifted out where their names are free."""
    for name in ("properties", "extras"):
        if isinstance(inner := record.get(name), dict):
            del record[name]
            if clashes := {key: value for key, value in inner.items() if record.get(key, value) != value}:
                record[name] = clashes
            record = inner | record
    return record


def _members(record: Record, name: str) -> list[Any]:
    """An episode's entities or events. Those that are more than a label stay among its properties too."""
    members = record.get(name)
    if not isinstance(members, list):
        return []
    if all(isinstance(member, str) for member in members):
        del record[name]
    return members


def _entity(member: Any) -> Record:
    if not isinstance(member, dict):
        return {"label": member}
    known = _properties(dict(member))
    node_id = known.get("entity_node_id") or known.get("node_id") or known.get("entity_id")
    state = known.get("state")
    return {
        "label": known.get("label") or known.get("guid") or node_id or known.get("candidate_id"),
        "guid": str(known["guid"]) if known.get("guid") else None,
        "node_id": str(node_id) if node_id else None,
        "state": state if type(state) in (str, int, float) and state != "" else None,
    }


def _event(member: Any) -> str:
    named = member.get("label") or member.get("event_type") if isinstance(member, dict) else member
    return str(named or "event")
