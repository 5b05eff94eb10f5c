"""Finds the notes, facts and events that name a forgotten entity or hold forgotten words."""

from collections.abc import Iterator

from graphmem.core.errors import InvalidInput
from graphmem.core.kinds import EdgeType, NodeType
from graphmem.core.records import NOWHERE, Entity, Event, FactRecord, NoteRecord
from graphmem.engine.text.analysis import Analyzer
from graphmem.engine.text.gazetteer import holds, is_distinct
from graphmem.engine.text.tokenizer import fold_word, term
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.facts.validity import label_of
from graphmem.semantic.notes.keys import keys_from, with_key
from graphmem.semantic.notes.longest_name import Naming, as_written
from graphmem.semantic.notes.originals import LANGGRAPH_KEY, searched_text
from graphmem.semantic.notes.text_index import names_of

_AROUND_A_WORD = ".,;:!?()\"'“”‘’"
_ENDINGS = (("", "s"), ("", "es"), ("y", "ies"), ("s", "ses"))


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
    stems, analyzer, every = names_of(entity), Analyzer(), snapshot.index.of_type(NodeType.NOTE)
    # No edge tells of the fields that a LangGraph item doesn't index.
    keys = keys_from(snapshot, LANGGRAPH_KEY) if len(every) else []
    items = {seq for key in keys for seq in with_key(snapshot, key).tolist()}

    def names_it(note: NoteRecord) -> bool:
        text = searched_text(note)
        if entity.seq in note.about or (common and written.is_in(text)):
            return True
        if (note.seq in linked or note.seq in items) and len(common) < len(names) and folded.is_in(text):
            return True
        # An edge that no present name explains was made by a former one.
        return note.seq in linked and not any(holds(tuple(analyzer.terms(note.text)), stem) for stem in stems)

    notes = snapshot.scan(every if common else sorted(linked.keys() | items))
    return [note for note in notes if isinstance(note, NoteRecord) and names_it(note)]


def facts_naming(snapshot: Snapshot, entity: Entity) -> set[int]:
    """Those whose object is a text that names it."""
    names = [entity.label, *entity.aliases]
    folded = Naming(snapshot, list(filter(is_distinct, names)))
    written = Naming(snapshot, [name for name in names if not is_distinct(name)], folding=as_written)
    return {
        fact.seq
        for fact in snapshot.view(TripleIndex).facts.values()
        if isinstance(fact.value, str) and (folded.is_in(fact.value) or written.is_in(fact.value))
    }


def holding(snapshot: Snapshot, text: str) -> tuple[list[NoteRecord], list[FactRecord]]:
    """The notes and facts with every word of `text`, in either number and with any accents.

    The words aren't stemmed, so that "Bill" spares "billing".
    """
    words = dict.fromkeys(filter(None, (word.strip(_AROUND_A_WORD) for word in _bare(text).split())))
    if not words:
        raise InvalidInput("text has no word; give the words that the notes to forget hold")
    namings = [Naming(snapshot, _numbers(word), folding=str) for word in words]

    def holds_all(held: str) -> bool:
        held = _bare(held)
        return all(naming.holds(held) for naming in namings)

    notes, facts = (snapshot.scan(snapshot.index.of_type(kind)) for kind in (NodeType.NOTE, NodeType.FACT))
    return (
        [note for note in notes if holds_all(searched_text(note))],
        [
            fact
            for fact in facts
            if holds_all(f"{label_of(snapshot, fact)} {fact.relation} {fact.value or ''}")
        ],
    )


def _bare(text: str) -> str:
    return fold_word(as_written(text))


def _numbers(word: str) -> list[str]:
    """The word in the singular and the plural. The stemmer tells "cats" from "news"."""
    forms = {word}
    for singular, plural in _ENDINGS:
        for old, new in ((singular, plural), (plural, singular)):
            form = word.removesuffix(old) + new
            if word.endswith(old) and min(len(form), len(word)) > 2 and word[-3:].isalpha():
                forms |= {form} if singular == "s" or term(form) == term(word) else set()
    return sorted(forms)
