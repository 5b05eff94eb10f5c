"""Estimates which speaker's turns a cue is about, given who asks it."""

import numpy as np

from graphmem.core.arrays import Floats
from graphmem.engine.text.speakers import NOBODY, Speakers
from graphmem.retrieval.recall.ranker.query import TextQuery
from graphmem.retrieval.recall.ranker.weights import Weights


def voice_odds(speakers: Speakers, query: TextQuery, weights: Weights) -> Floats:
    """By speaker's number: 0 for those that the cue is about, and less for the others.

    People ask about what they told, unless they turn to what "you" said, or name someone.
    """
    odds = np.zeros(len(speakers["rows"]))
    if query.asker is not None and (query.first_person or query.asks_of_you):
        is_asker = np.isin(np.arange(len(odds)), query.asker)
        odds[is_asker == query.asks_of_you] = -weights.responder if query.asks_of_you else -weights.actor
    elif query.is_sentence and not query.actors and speakers.responders.any():
        responders = speakers.responders.copy()
        responders[list(query.asker or ())] = False
        odds[responders != query.asks_of_you] = -weights.responder
    odds[NOBODY] = 0
    return odds


def are_peers(speakers: Speakers) -> bool:
    """True for a talk between equals: there are several speakers, and none merely answers."""
    return int(np.count_nonzero(speakers["rows"][NOBODY + 1 :])) > 1 and not speakers.responders.any()
