"""Listing the notes that no extractor has read, each with what is known of the things that it names."""

from collections.abc import Callable
from functools import cache

import numpy as np

from graphmem.core.errors import InvalidInput
from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.memory_types import MemoryType
from graphmem.core.records import NOWHERE, Entity, NoteRecord
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.extractors.relations import CANONICAL, SINGLE_VALUED
from graphmem.semantic.extraction.schema import ExtractedPage, FromCursor, Unextracted, Unread, UnreadPage
from graphmem.semantic.facts.joins import Validity
from graphmem.semantic.facts.schema import AsOf
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.notes.reembedding import text_digest

SCANNED_NOTES = 10_000
PAGE_CHARACTERS = 200_000
MAX_NAMES, MAX_FACTS, FACTS_OF_A_NAME = 20, 30, 10
# They are chosen among so many of its latest, so that the work doesn't grow with all that is known of it.
CONSIDERED_FACTS = 200
# Summaries and lessons only repeat other notes, and sensory notes soon expire.
_READ = frozenset({MemoryType.EPISODIC, MemoryType.SEMANTIC, MemoryType.PROFILE})

Triples = list[tuple[str, str, str]]


def unextracted(space: Space, request: Unextracted) -> UnreadPage:
    with space.reading() as snapshot:
        end = snapshot.index.size
        if request.note is not None:
            seqs = [node.seq for node in snapshot.by_ids([request.note]).values()]
        else:
            later = snapshot.index.types[request.cursor : end if request.limit else 0] == NODE_CODES["note"]
            seqs = (request.cursor + np.flatnonzero(later)[:SCANNED_NOTES]).tolist()
        page, room = (
            UnreadPage(notes=[], cursor=seqs[-1] + 1 if len(seqs) == SCANNED_NOTES else end, end=end),
            PAGE_CHARACTERS,
        )
        facts_of = cache(lambda seq: _present_facts(snapshot, seq))
        for note in snapshot.scan(seqs):
            if (
                isinstance(note, NoteRecord)
                and note.memory_type in _READ
                and not (note.extracted or note.private)
            ):
                if len(page.notes) == request.limit or room <= 0:
                    page.cursor = note.seq
                    break
                page.notes.append(_unread(snapshot, note, facts_of))
                room -= len(note.text)
        return page


def lack_extractor(space: Space, request: FromCursor) -> ExtractedPage:
    """A backend with an extractor answers this operation itself."""
    raise InvalidInput('there is no extractor: open with extractor="spacy", or set GRAPHMEM_EXTRACTOR')


def _unread(snapshot: Snapshot, note: NoteRecord, facts_of: Callable[[int], Triples]) -> Unread:
    seqs = dict.fromkeys([*note.about, *sorted(snapshot.neighbours(note.seq, EdgeType.MENTIONS))])
    named = [thing for thing in map(snapshot.thing, seqs) if isinstance(thing, Entity)][:MAX_NAMES]
    return Unread(
        note_id=note.id,
        digest=text_digest(note),
        text=note.text,
        speaker=note.actor,
        time=snapshot.when(note.time),
        names=[name for thing in named for name in (thing.label, *thing.aliases[:MAX_NAMES])],
        facts=[fact for thing in named for fact in facts_of(thing.seq)][:MAX_FACTS],
    )


def _present_facts(snapshot: Snapshot, subject: int) -> Triples:
    """Those that a new value would retire come first, then the stated, then the newest."""
    table, validity = snapshot.view(TripleIndex), Validity(snapshot, AsOf())
    seqs = {seq for relation in SINGLE_VALUED for seq in table.timeline(subject, relation)[-FACTS_OF_A_NAME:]}
    seqs.update(table.candidates((subject, None, None))[-CONSIDERED_FACTS:])
    facts = [fact for seq in sorted(seqs) if validity.holds(fact := table.facts[seq])]
    facts.sort(
        key=lambda f: (f.relation in SINGLE_VALUED, not f.sources, f.relation in CANONICAL, f.since),
        reverse=True,
    )
    return [
        (
            str(snapshot.label(subject)),
            fact.relation,
            str(fact.value if fact.object == NOWHERE else snapshot.label(fact.object)),
        )
        for fact in facts[:FACTS_OF_A_NAME]
    ]
