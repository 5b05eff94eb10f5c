"""Which notes and events name an entity, and so go when it is forgotten."""

import re
from collections.abc import Iterable, Iterator

from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.records import NOWHERE, Entity, Event, NoteRecord
from graphmem.core.values import fold
from graphmem.space.snapshot import Snapshot
from graphmem.text.gazetteer import is_distinct

# The cache of `fold` is for labels, and must not keep texts.
fold_text = fold.__wrapped__


# What goes on with a word: digits, and the letters and accents of Latin, Greek, Cyrillic and Armenian.
# Most other scripts put no space between words, or join particles to a name.
_LETTER = "[0-9a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u0556\u0561-\u0587\u1e00-\u1fbc]"


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Finds whole names only: Bill is not in "bills", nor Ana in "Anaïs"."""
    edged = (rf"(?<!{_LETTER}){re.escape(name)}(?!{_LETTER})" for name in names)
    return re.compile("|".join(edged) or "(?!)")


def events_naming(snapshot: Snapshot, entity: Entity) -> Iterator[int]:
    """Forgetting the door must not take "Front door used", nor what a namesake did."""
    names = [fold(name) for name in [entity.label, *entity.aliases]]
    naming = name_pattern(names)
    namesakes = {other.seq for name in names for other in snapshot.lookup(name, Entity)} - {entity.seq}
    for event in snapshot.index.things.values():
        if isinstance(event, Event) and event.subject == entity.seq:
            yield event.seq
        elif isinstance(event, Event) and event.subject == NOWHERE and naming.search(fold(event.label)):
            involved = snapshot.neighbours(event.seq, EdgeType.INVOLVES).keys()
            theirs = [snapshot.thing(seq) for seq in involved - {entity.seq}]
            if not any(o.seq in namesakes or naming.search(fold(o.label)) for o in theirs if o):
                yield event.seq


def notes_naming(snapshot: Snapshot, entity: Entity) -> list[NoteRecord]:
    """MENTIONS goes by stems, so it joins Bill to "billing". And it skips a name such as Will."""
    names = [entity.label, *entity.aliases]
    folded, common = name_pattern(map(fold, names)), [name for name in names if not is_distinct(name)]
    as_written = name_pattern(common)
    linked = snapshot.neighbours(entity.seq, EdgeType.MENTIONS, incoming=True)
    return [
        note
        for note in snapshot.scan(snapshot.index.of_type(NodeType.NOTE) if common else linked)
        if isinstance(note, NoteRecord)
        and (
            entity.seq in note.about
            or (note.seq in linked and folded.search(fold_text(note.text)))
            or as_written.search(note.text)
        )
    ]
