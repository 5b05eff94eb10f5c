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
    to_next: float = 0.4
    to_second_next: float = 0.5
    to_previous: float = 0.35
    topic: float = 5.5
    topic_decay: float = 0.88

    # Actors and dates in the cue
    actor: float = 2.2
    other_actor: float = 1.0
    date: float = 4.5
    after_date: float = 3.5
    after_date_days: float = 7.0
    refers_to_date: float = 1.3
    says_when_asked: float = 1.5

    # Which turns of a conversation tend to answer questions
    opens: float = 0.8
    says_when: float = 0.2
    answers: float = 0.2
    asks: float = -0.7
    first_person: float = 0.25
    names_something: float = 0.5

    # Meaning
    meaning: float = 1.6
    meaning_of_question: float = 0.8
    meaning_of_second_previous: float = 0.7
    meaning_of_topic: float = 1.4
    meaning_alone: float = 2.2
    words_beside_meaning: float = 0.65

    # Links from the best notes to others
    sharpness: float = 1.3
    second_hop: float = 2.0
    third_hop: float = 1.5
    hop_from_turn: float = 0.01
    missing_words: float = 4.5
    shared_phrase: float = 3.3
    shared_name: float = 4.8
    names_title: float = 4.0
    hop_title: float = 4.0
    hop_meaning: float = 3.0
    no_hop: float = 5.0
    enough_missing: float = 0.1

    def without_neighbours(self) -> "Weights":
        words = replace(self, to_answer=0, to_next=0, to_second_next=0, to_previous=0, topic_decay=0)
        return replace(words, meaning_of_question=0, meaning_of_second_previous=0)

    def without_links(self) -> "Weights":
        return replace(self, second_hop=0, third_hop=0)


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
NEAR = slice(BACK - 2, BACK + 3)  # How far a word reaches, within that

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
