"""Entity linking: MENTIONS edges from a note to the things that it names, whichever came first."""

from graphmem.core.edge_keys import edge_key
from graphmem.core.kinds import NODE_CODES, EdgeType
from graphmem.core.records import NoteRecord, Thing
from graphmem.engine.text.analysis import Analyzer
from graphmem.engine.text.gazetteer import Gazetteer, Name, holds
from graphmem.engine.transactions.draft import Draft
from graphmem.semantic.notes.longest_name import Naming
from graphmem.semantic.notes.text_index import MENTIONABLE, ThingNames, names_of, note_texts


def link_written_notes(draft: Draft) -> None:
    """Links the draft's notes to every name, and its new names to every note.

    A name inside a longer one counts too, or else edges would depend on the order of arrival.
    Listing and forgetting tell the two apart, with `longest_name`.
    """
    notes = [node for node in draft.written.values() if isinstance(node, NoteRecord)]
    renamed = [node for node in draft.written.values() if _has_new_names(draft, node)]
    reaches_back = bool(renamed) and (draft.index.types == NODE_CODES["note"]).any()
    if not (notes or reaches_back):
        return
    new_names = [(name, thing) for thing in renamed for name in names_of(thing)]
    if notes:
        _link_notes(draft, notes, new_names)
    if reaches_back:
        _unlink_lookalikes(draft, renamed)
        _link_earlier_notes(draft, new_names)


def _has_new_names(draft: Draft, node: object) -> bool:
    if not isinstance(node, Thing):
        return False
    old = draft.index.things.get(node.seq)
    return (
        old is None or old.label != node.label or old.aliases != node.aliases
    ) and node.kind in MENTIONABLE


def _unlink_lookalikes(draft: Draft, renamed: list[Thing]) -> None:
    """When a name is dropped, only the notes that really used it stay linked: "billing" never named Bill."""
    analyzer = Analyzer()
    for thing in renamed:
        old = draft.index.things.get(thing.seq)
        if old is None or not (dropped := names_of(old) - names_of(thing)):
            continue
        naming = Naming(draft, [old.label, *old.aliases], type(thing))
        for note in draft.scan(sorted(draft.neighbours(thing.seq, EdgeType.MENTIONS, incoming=True))):
            if isinstance(note, NoteRecord) and thing.seq not in note.about and not naming.is_in(note.text):
                terms = tuple(analyzer.terms(note.text))
                found = {name for name in dropped | names_of(thing) if holds(terms, name)}
                if found and found <= dropped:
                    draft.cut(edge_key(note.seq, EdgeType.MENTIONS, thing.seq))


def _link_notes(draft: Draft, notes: list[NoteRecord], new_names: list[tuple[Name, Thing]]) -> None:
    known, drafted, analyzer = draft.view(ThingNames).whole, Gazetteer[int](), Analyzer()
    for name, thing in new_names:
        drafted.add(name, thing.seq)
    for note in notes:
        terms = analyzer.terms(note.text)
        for seq in sorted(
            {seq for names in (known, drafted) for _, seqs in names.find(terms) for seq in seqs}
        ):
            if (thing := draft.thing(seq)) and thing.kind in MENTIONABLE:
                draft.link(note.seq, EdgeType.MENTIONS, seq, max(note.time, thing.created_at))


def _link_earlier_notes(draft: Draft, new_names: list[tuple[Name, Thing]]) -> None:
    corpus, times = note_texts(draft).corpus, draft.index.starts
    for name, thing in new_names:
        for seq in corpus.naming(name):
            if seq not in draft.written and seq not in draft.removed:
                draft.link(seq, EdgeType.MENTIONS, thing.seq, max(int(times[seq]), thing.created_at))
