"""`ask`: read the question, run its query, or decline it and recall."""

from graphmem.core.errors import Ambiguous
from graphmem.engine.transactions.access import Space
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.running import run
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.grounding import SLOTS
from graphmem.retrieval.questions.reader.names import Names, key_of, states_of
from graphmem.retrieval.questions.reader.reading import read
from graphmem.retrieval.questions.schema import Answer, Ask, Glossary, NamesAsked
from graphmem.retrieval.recall.pipeline import retrieve
from graphmem.retrieval.recall.schema import Recall
from graphmem.semantic.facts.triple_index import TripleIndex
from graphmem.semantic.notes.scoring import present

# Of each kind, for a model's prompt.
MAX_GLOSSARY = 100


def ask(space: Space, request: Ask) -> Answer:
    with space.reading() as snapshot:
        scene, query = Scene(snapshot, request.now, request.stream), request.query
        try:
            query = query or read(scene, request.text or "")
            return run(space, scene, query)
        except (Declined, Ambiguous) as reason:
            cue = Recall(**request.model_dump(exclude={"query"}, exclude_none=True))
            found = retrieve(snapshot, cue, counts_access=True) if request.text else None
            return Answer(understood=False, text=f"{reason}.", query=query, recollection=found)


def glossary(space: Space, request: NamesAsked) -> Glossary:
    with space.reading() as snapshot:
        index = snapshot.view(Names)
        near = sorted({seq for term in key_of(request.text) for seq in index.parts.get((term,), ())})
        things = snapshot.nodes(dict.fromkeys([*near, *index.keys]))
        names = {
            name: [thing.label for thing in things if thing.kind == kind] for kind, name in SLOTS.items()
        }
        names["states"] = [state for thing in things for state in states_of(thing)]
        names["relations"] = [fact.relation for fact in snapshot.view(TripleIndex).facts.values()]
        return Glossary(
            now=snapshot.when(present(snapshot, request.now)),
            names={kind: list(dict.fromkeys(own))[:MAX_GLOSSARY] for kind, own in names.items()},
        )
