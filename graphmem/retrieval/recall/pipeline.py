"""Recall, stage by stage: filter, search the text, seed, spread, merge, and load the winners."""

from graphmem.core.arrays import Mask
from graphmem.engine.index import activation
from graphmem.engine.index.activation import Activation
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.snapshot import Snapshot
from graphmem.retrieval.recall import cues, filters
from graphmem.retrieval.recall.merge import Rankings, Spread, merge
from graphmem.retrieval.recall.rendering import recollection, trails_to
from graphmem.retrieval.recall.schema import Recall, Recollection
from graphmem.retrieval.recall.seeds import Seeds, add_word_seeds, situation_seeds
from graphmem.retrieval.recall.text_search import TextMatches, search_text
from graphmem.retrieval.recall.weights import way_weights

# How many of the memories that words match are weighed against the other cues, when there are any.
COMBINED_HITS = 50
# How many relevant notes are weighed by importance and recency, for each that is returned.
SCORED_PER_RESULT = 4


def recall(space: Space, request: Recall) -> Recollection:
    return space.read(lambda snapshot: retrieve(snapshot, request, counts_access=True))


def retrieve(
    snapshot: Snapshot, request: Recall, within: Mask | None = None, *, counts_access: bool = False
) -> Recollection:
    """`within` narrows the request's own filters. With `counts_access`, the notes found count as used."""
    request = cues.with_frame_text(snapshot, request)
    rankings, matches, seeds, spread = rank_memories(snapshot, request, within)
    trails = trails_to(snapshot, rankings, matches, seeds.origins, spread.activation)
    return recollection(snapshot, request, rankings, trails, counts_access=counts_access)


def rank_memories(
    snapshot: Snapshot, request: Recall, within: Mask | None
) -> tuple[Rankings, TextMatches, Seeds, Spread]:
    """Every stage but the last, with what each found."""
    frame_counts = cues.frame_counts(snapshot, request.frame) if request.frame else {}
    note_count = request.k * (SCORED_PER_RESULT if request.rank == "score" else 1)

    allowed = _filter(snapshot, request, within)
    seeds = situation_seeds(snapshot, request, frame_counts)
    matches = search_text(
        snapshot, request, max(note_count, COMBINED_HITS if seeds.situation else 0), allowed
    )
    add_word_seeds(seeds, matches, allowed, request.k)
    spread = _spread(snapshot, request, seeds, matches, allowed)
    return merge(snapshot, request, frame_counts, matches, spread, note_count), matches, seeds, spread


def _filter(snapshot: Snapshot, request: Recall, within: Mask | None) -> Mask | None:
    allowed = filters.allowed_nodes(snapshot, request)
    return allowed if within is None else within if allowed is None else within & allowed


def _spread(
    snapshot: Snapshot, request: Recall, seeds: Seeds, matches: TextMatches, allowed: Mask | None
) -> Spread:
    # Words that matched notes have made the first hop already.
    hops = max(request.hops - 1, 0) if matches.notes and not seeds.situation else request.hops
    weights = way_weights(request.decay, request.edge_weights)

    def spread_from(some: dict[int, float]) -> Activation:
        return activation.spread(snapshot.index, some, weights, hops, allowed)

    apart = spread_from(seeds.situation).scores if seeds.situation and seeds.words else None
    return Spread(spread_from(seeds.together), apart)
