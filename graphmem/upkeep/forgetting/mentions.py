"""Finds the notes and events that name a forgotten entity or hold forgotten words."""

from collections.abc import Iterator

from graphmem.core.errors import InvalidInput
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.records import NOWHERE, Entity, Event, NoteRecord
from graphmem.engine.text.gazetteer import is_distinct
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.notes.longest_name import Naming, as_written

_AROUND_A_WORD = ".,;:!?()\"'“”‘’"


def events_naming(snapshot: Snapshot, entity: Entity) -> Iterator[int]:
    """Forgetting the door must not take "Front door used", nor what a namesake did."""
    names = [entity.label, *entity.aliases]
    naming = Naming(snapshot, names)
    namesakes = {other.seq for name in names for other in snapshot.labelled(name, Entity)} - {entity.seq}
    for event in snapshot.index.things.values():
        if isinstance(event, Event) and event.subject == entity.seq:
            yield event.seq
        elif isinstance(event, Event) and event.subject == NOWHERE and naming.is_in(event.label):
            involved = snapshot.neighbours(event.seq, EdgeType.INVOLVES).keys()
            theirs = [snapshot.thing(seq) for seq in involved - {entity.seq}]
            if not any(o.seq in namesakes or naming.holds(o.label) for o in theirs if o):
                yield event.seq


def notes_naming(snapshot: Snapshot, entity: Entity) -> list[NoteRecord]:
    """MENTIONS goes by stems, so it joins Bill to "billing". And it skips a name such as Will."""
    names = [entity.label, *entity.aliases]
    common = [name for name in names if not is_distinct(name)]
    folded, written = Naming(snapshot, names), Naming(snapshot, common, folding=as_written)
    linked = snapshot.neighbours(entity.seq, EdgeType.MENTIONS, incoming=True)
    return [
        note
        for note in snapshot.scan(snapshot.index.of_type(NodeType.NOTE) if common else linked)
        if isinstance(note, NoteRecord)
        and (
            entity.seq in note.about
            or (note.seq in linked and folded.is_in(note.text))
            or (common and written.is_in(note.text))
        )
    ]


def notes_holding(snapshot: Snapshot, text: str) -> list[NoteRecord]:
    """Those with every word of `text`, whole and unstemmed, so that "Bill" spares "billing"."""
    words = dict.fromkeys(filter(None, (word.strip(_AROUND_A_WORD) for word in text.split())))
    if not words:
        raise InvalidInput("text has no word; give the words that the notes to forget hold")
    namings = [Naming(snapshot, [word]) for word in words]
    notes = snapshot.scan(snapshot.index.of_type(NodeType.NOTE))
    return [note for note in notes if all(naming.holds(note.text) for naming in namings)]
