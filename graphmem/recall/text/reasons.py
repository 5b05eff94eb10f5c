"""The strongest path from a cue to each text that it recalled."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from graphmem.recall.text.evidence import Search
from graphmem.recall.text.links import Hop, shared_name
from graphmem.recall.text.postings import Rows
from graphmem.recall.text.turns import BACK, NEAR, reach
from graphmem.recall.text.vectors import Floats

MOST_WORDS = 5
OWN_WORDS_LEAD = 1.5  # Unless a neighbour holds much more of the cue, the shorter path explains better.


@dataclass(frozen=True, slots=True)
class Link:
    how: Literal["next", "previous", "name"]
    seq: int
    name: str = ""


@dataclass(frozen=True, slots=True)
class Reason:
    """A cue, the text that it matched, and the links from that text to the one recalled."""

    kind: Literal["words", "actor", "date", "meaning"]
    cue: str
    seq: int
    links: tuple[Link, ...] = ()


def reasons(search: Search, rows: Rows, direct: Floats, hops: list[Hop]) -> list[Reason]:
    chains = _chains(rows, direct, hops)
    found = _direct_reasons(search, np.array([chain[0] for chain in chains]))
    seq = search.corpus["seq"]
    for place, chain in enumerate(chains):
        for source, target in pairwise(chain):
            link = Link("name", int(seq[target]), shared_name(search, source, target))
            found[place] = replace(found[place], links=(*found[place].links, link))
    return found


def _chains(rows: Rows, direct: Floats, hops: list[Hop]) -> list[tuple[int, ...]]:
    """For each row, the linked rows by which most walkers came to it."""
    chains: list[tuple[int, ...]] = [(row,) for row in rows.tolist()]
    most = direct[rows]
    for hop in hops:
        places = np.minimum(np.searchsorted(hop.rows, rows), len(hop.rows) - 1)
        better = (hop.rows[places] == rows) & hop.is_linked[places] & (hop.chances[places] > most)
        for i in np.flatnonzero(better).tolist():
            chains[i], most[i] = (*hop.trail, int(rows[i])), hop.chances[places[i]]
    return chains


def _direct_reasons(search: Search, rows: Rows) -> list[Reason]:
    words, middle = search.words, BACK - NEAR.start
    around = search.corpus.around(rows, BACK, middle)
    strength = words.strength[:, around[NEAR]]
    arriving = (words.rarity[:, None, None] * strength).sum(axis=0) * reach(search, around)
    arriving[middle] *= OWN_WORDS_LEAD
    seqs, written = (
        search.corpus["seq"][around[NEAR]].T.tolist(),
        [search.question.searched[t] for t in words.terms],
    )
    found = []
    for place, source in enumerate(arriving.argmax(axis=0).tolist()):
        if not arriving[source, place]:
            found.append(_wordless_reason(search, int(rows[place])))
            continue
        held = [word for word, has in zip(written, strength[:, source, place].tolist(), strict=True) if has]
        forward = [Link("next", seqs[place][step]) for step in range(source + 1, middle + 1)]
        backward = [Link("previous", seqs[place][step]) for step in range(source - 1, middle - 1, -1)]
        found.append(
            Reason("words", ", ".join(held[:MOST_WORDS]), seqs[place][source], (*forward, *backward))
        )
    return found


def _wordless_reason(search: Search, row: int) -> Reason:
    question, seq = search.question, int(search.corpus["seq"][row])
    if search.is_dated[row]:
        return Reason("date", ", ".join(dated.words for dated in question.dates), seq)
    if search.actor[row] and not (search.meaning and search.meaning.is_near[row]):
        number = search.corpus["actor"][row]
        actor = next((actor for actor in question.actors if number in actor.numbers), question.actors[0])
        return Reason("actor", actor.words, seq)
    return Reason("meaning", "", seq)
