"""The tuned numbers of text recall. Most are log-odds: adding 1 makes a note e times as likely."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Weights:
    """One set for every kind of text. `benchmarks/quality` switches groups of them off."""

    # BM25
    saturation: float = 0.9
    length_penalty: float = 0.4
    variants: float = 0.6  # "allergy" for "allergic", against the word itself
    aside: float = 0.2  # a word that is already a cue as an actor or a date, against a plain word

    # A note's own words
    words: float = 2.4
    pairs: float = 1.2
    title: float = 1.9

    # How much of a word reaches the notes around it, along NEXT
    to_answer: float = 0.95
    to_neighbour: float = 0.4
    topic: float = 5.5
    topic_decay: float = 0.88

    # Actors and dates in the cue
    actor: float = 2.2
    date: float = 4.5
    after_date: float = 3.5
    after_date_days: float = 7.0

    # Which turns of a conversation tend to answer questions
    opens: float = 0.8
    short_turn: float = 80  # in words; a longer turn is less likely, and leans less on its neighbours
    long_turn: float = 1.5  # against each factor of e that it is longer
    responder: float = 1.2  # against a speaker who answers the asker

    # Among peers, where no speaker is a responder
    tells_time: float = 0.2
    tells_time_asked: float = 1.5  # more, if the cue asks when
    names_something: float = 0.5
    first_person: float = 0.25  # for each factor of e in the number of its "I" and "my"
    follows_question: float = 0.2
    ends_asking: float = -0.7

    # The chance of other readings of a cue, beside 1 for its being about what the asker told
    any_turn: float = 0.1
    standing: float = 1.0

    # Meaning
    meaning: float = 1.3
    words_beside_meaning: float = 0.65

    # Links from the best notes to others
    sharpness: float = 1.3
    hop: float = 2.0
    hop_from_turn: float = 0.01
    missing_words: float = 4.5
    shared_phrase: float = 3.3
    shared_name: float = 4.8
    hop_title: float = 4.0  # for a note about what the cue, or the link's source, names
    hop_meaning: float = 3.0
    no_hop: float = 5.0

    def along_edges(self, turns: float, links: float) -> "Weights":
        """With what passes between turns, and along links between notes, multiplied by these."""
        carried = {
            name: min(1, turns * getattr(self, name)) for name in ("to_answer", "to_neighbour", "topic_decay")
        }
        return replace(self, **carried, hop=links * self.hop)


DEFAULT_WEIGHTS = Weights()

# These shape scores too, but no request and no benchmark varies them.

# The query
SHORTEST_SENTENCE = 3  # Fewer words are keywords, for which the notes that hold them come first.
# Added to the sum of rarities, so that a cue of few or common words counts as weak evidence
RARITY_PRIOR = 3.0
TOPIC_PRIOR = 1.5

# Meaning
LEAST_COSINE = 0.25  # Below it, sentence embedders don't tell a related text from any other.
LEAST_SPREAD = 0.1  # Cosines that lie closer together than this are not stretched apart.

# Turns
BACK, FORWARD = 6, 4  # How far a topic reaches
NEAR = slice(BACK - 2, BACK + 2)  # How far a word reaches, within that
UNRELATED_STANDING = (
    0.005  # Standing statements that together have less of the chance are not raised in full.
)

# Links
LEAST_NEED = 0.02  # The chance of a hop from a note that holds the whole query
LEAST_REST = 0.05  # Less of the missing words than this is not scaled up to count in full.
RARITY_POWER = 1.5
SMALLEST_CORPUS = 200  # Rarity is judged as if there were at least this many notes.

# Final scores and their explanations
BEST_MATCH_LEAD = 1.1  # The note that matches best stays ahead of the notes that it leads to.
SCORE_POWER = 0.25  # Chances fall by orders of magnitude down a list; scores should read as degrees.
LEAST_CONFIDENCE = 0.4  # The best score, when the best note holds next to nothing of the query
OWN_WORDS_LEAD = 1.5  # Unless a neighbour holds much more of the cue, the shorter path explains better.
