"""Why each text was recalled: the strongest `Trail` to it from the cue."""

from itertools import pairwise

import numpy as np

from graphmem.core.arrays import Floats, RowIds
from graphmem.core.edge_keys import way
from graphmem.core.kinds import EdgeType
from graphmem.engine.index.trails import Link, Trail
from graphmem.retrieval.recall.ranker.dialogue import reach
from graphmem.retrieval.recall.ranker.features import Search
from graphmem.retrieval.recall.ranker.multi_hop import Hop, shared_name
from graphmem.retrieval.recall.ranker.weights import BACK, NEAR, OWN_WORDS_LEAD

MOST_WORDS = 5
BY_MEANING = "the cue's meaning"
_NEXT, _PREVIOUS = way(EdgeType.NEXT), way(EdgeType.NEXT, incoming=True)


def reasons(
    search: Search, rows: RowIds, scores: list[float], direct: Floats, hops: list[Hop]
) -> list[Trail]:
    """For each of `rows`: what in the cue matched which text, and the links from that text to the row."""
    chains, seq = _chains(rows, direct, hops), search.corpus["seq"]
    trails = _direct_trails(search, np.array([chain[0] for chain in chains]), scores)
    for trail, chain in zip(trails, chains, strict=True):
        trail.links.extend(
            Link(way(EdgeType.MENTIONS), int(seq[target]), shared_name(search, source, target))
            for source, target in pairwise(chain)
        )
    return trails


def _chains(rows: RowIds, direct: Floats, hops: list[Hop]) -> list[tuple[int, ...]]:
    """For each row, the linked rows by which most walkers came to it."""
    chains: list[tuple[int, ...]] = [(row,) for row in rows.tolist()]
    most = direct[rows]
    for hop in hops:
        places = np.minimum(np.searchsorted(hop.rows, rows), len(hop.rows) - 1)
        better = (hop.rows[places] == rows) & hop.is_linked[places] & (hop.chances[places] > most)
        for i in np.flatnonzero(better).tolist():
            chains[i], most[i] = (*hop.trail, int(rows[i])), hop.chances[places[i]]
    return chains


def _direct_trails(search: Search, rows: RowIds, scores: list[float]) -> list[Trail]:
    words, middle = search.words, BACK - NEAR.start
    around = search.corpus.around(rows, BACK, NEAR.stop - BACK - 1)
    strength = words.strength[:, around[NEAR]]
    arriving = (words.rarity[:, None, None] * strength).sum(axis=0) * reach(search, around)
    arriving[middle] *= OWN_WORDS_LEAD
    seqs, written = (
        search.corpus["seq"][around[NEAR]].T.tolist(),
        [search.query.searched[t] for t in words.terms],
    )
    found = []
    for place, source in enumerate(arriving.argmax(axis=0).tolist()):
        if not arriving[source, place]:
            found.append(
                Trail(seqs[place][middle], [], scores[place], _wordless_match(search, int(rows[place])))
            )
            continue
        held = [word for word, has in zip(written, strength[:, source, place].tolist(), strict=True) if has]
        forward = [Link(_NEXT, seqs[place][step]) for step in range(source + 1, middle + 1)]
        backward = [Link(_PREVIOUS, seqs[place][step]) for step in range(source - 1, middle - 1, -1)]
        matched = f"“{', '.join(held[:MOST_WORDS])}”"
        found.append(Trail(seqs[place][source], forward + backward, scores[place], matched))
    return found


def _wordless_match(search: Search, row: int) -> str:
    query = search.query
    if search.is_dated[row]:
        return f"the date “{query.date_words}”"
    if search.actor[row] and not (search.meaning and search.meaning.is_near[row]):
        number = search.corpus["actor"][row]
        actor = next((actor for actor in query.actors if number in actor.numbers), query.actors[0])
        return f"the actor “{actor.words}”"
    if search.meaning and search.meaning.is_near[row]:
        return BY_MEANING
    return "the request" if query.is_request else BY_MEANING
