"""`ask`: reads the question and runs its query, or declines it and recalls."""

from contextlib import suppress

from graphmem.core.errors import Ambiguous, InvalidInput, NotFound
from graphmem.core.models import Rows
from graphmem.engine.transactions.access import Space
from graphmem.episodic.history.past import Past
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.running import run
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.follow_ups import in_full
from graphmem.retrieval.questions.reader.lexicon import variants
from graphmem.retrieval.questions.reader.names import Names, key_of
from graphmem.retrieval.questions.reader.phrases import Choices, choices_in
from graphmem.retrieval.questions.reader.reading import Reading, read
from graphmem.retrieval.questions.reader.subjects import FIELDS
from graphmem.retrieval.questions.schema import MAX_QUESTION, Answer, Ask, Glossary, NamesAsked
from graphmem.retrieval.questions.suggesting import suggestions
from graphmem.retrieval.questions.tracing import trails_of
from graphmem.retrieval.recall.pipeline import retrieve
from graphmem.retrieval.recall.schema import Recall
from graphmem.semantic.facts.triple_index import TripleIndex

# For a model's prompt: the most names of each kind, and the most characters of one.
MAX_GLOSSARY, LONGEST_NAME = 40, 80


def ask(space: Space, request: Ask) -> Answer:
    with space.reading() as snapshot:
        scene, asked = (
            Scene(space, snapshot, request.now, request.stream),
            request.query or request.text or "",
        )
        choices, reading = list[Choices](), None
        try:
            if isinstance(asked, str) and request.after:
                asked = in_full(scene, asked, request.after)
            choices = choices_in(scene, asked) if isinstance(asked, str) else []
            reading = read(scene, choices) if isinstance(asked, str) else Reading(asked, None)
            answer = answered(scene, reading)
            answer.trails = Rows(trails_of(scene, answer))
        except (Declined, Ambiguous, NotFound) as reason:
            if isinstance(reason, NotFound) and not isinstance(asked, str):
                raise
            cue = Recall(**request.model_dump(exclude={"query", "after", "recall"}, exclude_none=True))
            found = retrieve(snapshot, cue, counts_access=True) if request.text and request.recall else None
            answer = Answer(
                understood=False, text=f"{reason}.", query=reading and reading.query, recollection=found
            )
            answer.suggestions = suggestions(scene, choices, found, lambda text: _is_answered(scene, text))
        answer.question = asked[:MAX_QUESTION] if isinstance(asked, str) else None
        return answer


def answered(scene: Scene, reading: Reading) -> Answer:
    """Runs a reading's query, in the stream that it names, and checks the type of the answer."""
    if (stream := reading.query.stream) not in (None, scene.stream):
        if scene.stream is not None:
            raise Declined(f"Only what {scene.stream} observed can be asked about")
        scene = scene.of_stream(stream)
    answer = run(scene, reading.query)
    answer.value = reading.typed(answer.value)
    return answer


def glossary(space: Space, request: NamesAsked) -> Glossary:
    """Lists the names that share a word with the question, and then the others."""
    with space.reading() as snapshot:
        index, terms = snapshot.view(Names), [(term,) for term in key_of(request.text)]
        near = [seq for key in terms for own in (key, *variants(key)) for seq in index.parts.get(own, ())]
        things = snapshot.nodes(dict.fromkeys([*near, *index.descriptions]))
        names = {
            name: [thing.label for thing in things if thing.kind == kind] for kind, name in FIELDS.items()
        }
        names["states"] = [
            s for t in things for s in (*getattr(t, "state_rules", ()), *getattr(t, "state_counts", ()))
        ]
        names["relations"] = [fact.relation for fact in snapshot.view(TripleIndex).facts.values()]
        short = {
            kind: [name for name in dict.fromkeys(own) if len(name) <= LONGEST_NAME]
            for kind, own in names.items()
        }
        return Glossary(
            now=snapshot.when(Past(snapshot, request.now).now),
            names={kind: own[:MAX_GLOSSARY] for kind, own in short.items()},
        )


def _is_answered(scene: Scene, text: str) -> bool:
    with suppress(Declined, InvalidInput, NotFound):
        return bool(answered(scene, read(scene, choices_in(scene, text))).value != [])
    return False
