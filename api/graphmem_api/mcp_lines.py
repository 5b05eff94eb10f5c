"""Results as the few short lines that an MCP tool answers with."""

from collections.abc import Iterable
from datetime import datetime

from graphmem import Fact
from graphmem.results import Answer, Recollection
from graphmem.retrieval.context.schema import one_line

MAX_RESULTS = 50
_ANSWER_CHARACTERS, TEXT_CHARACTERS, _LINE_CHARACTERS, LISTED = 2_000, 500, 200, 8


def answered(answer: Answer) -> str:
    if not answer.understood:
        declined = as_lines(f"Declined: {answer.text}", *(f"Try: {each}" for each in answer.suggestions))
        return f"{declined}\n{recalled(answer.recollection)}" if answer.recollection else declined
    notes = [
        f"note {note.id} [{when(note.time)}] {note.actor + ': ' if note.actor else ''}"
        + short(note.text, TEXT_CHARACTERS)
        for note in answer.notes[:MAX_RESULTS]
    ]
    more = len(answer.notes) - len(notes)
    return as_lines(short(answer.text, _ANSWER_CHARACTERS), *notes, more and f"And {more} later ones.")


def recalled(found: Recollection) -> str:
    rows = [
        *(("note", n.id, n.time, f"{n.actor}: {n.text}" if n.actor else n.text) for n in found.notes),
        *(("fact", f.id, f.since, sentence(f)) for f in found.facts),
        *(
            (
                "episode",
                str(e.id),
                e.start_time,
                scene(e.location_label, [i.label for i in e.entities + e.events]),
            )
            for e in found.episodes
        ),
    ]
    lines = []
    for kind, id_, time, body in rows:
        path = found.why[id_]
        via = (
            f" (via {listed([short(label, 40) for label in path.labels[:-1]], ' > ')})"
            if path.edge_types
            else ""
        )
        lines.append(f"{kind} {id_} [{when(time)}] {short(body, TEXT_CHARACTERS)}{via}")
    related = found.nodes and f"related: {listed([node.label for node in found.nodes])}"
    return as_lines(*lines, related) or "Nothing matches."


def as_lines(*lines: object) -> str:
    """Those that aren't empty. No stored text can start a line of its own."""
    return "\n".join(one_line(str(line)) for line in lines if line)


def short(text: str, limit: int = _LINE_CHARACTERS) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def listed(labels: Iterable[str], separator: str = ", ") -> str:
    labels = list(labels)
    more = f" and {len(labels) - LISTED} more" if len(labels) > LISTED else ""
    return short(separator.join(labels[:LISTED])) + more


def scene(location: str | None, labels: list[str]) -> str:
    return ": ".join(part for part in (short(location or ""), listed(labels)) if part)


def when(time: datetime) -> str:
    return time.isoformat(timespec="minutes").replace("+00:00", "Z")


def sentence(fact: Fact) -> str:
    return f"{fact.subject} {fact.relation} {fact.object}"
