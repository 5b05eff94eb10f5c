"""Trains a query through the attention over facts, with gradients from the `autograd` package.

The lesson is a few facts that a query should find. What it learns carries over to facts that it was
never shown. Any autograd library will do, since the matrix is a plain NumPy array.

    pip install autograd && python examples/attention_training.py
"""

import autograd.numpy as np
from autograd import grad

import graphmem

STEPS = 100
STEP_SIZE = 2.0

PEOPLE = ["Amara", "Bastien", "Chidi", "Dagny", "Emeka", "Farah", "Goran", "Hana"]
FOODS = ["peanuts", "shellfish", "gluten", "sesame", "eggs", "celery", "mustard", "walnuts"]


def attention(query, matrix):
    """softmax(q·Eᵀ/√d), as `facts.attend` computes it."""
    logits = np.dot(matrix, query) / np.sqrt(len(query))
    weights = np.exp(logits - np.max(logits))
    return weights / np.sum(weights)


def main():
    with graphmem.open(":memory:") as mem:
        facts = mem.facts
        for at, person in enumerate(PEOPLE):
            facts.add(person, "likes", FOODS[at - 1])
            facts.add(person, "cooks", FOODS[at - 2])
        allergies = facts.add_many(zip(PEOPLE, ["allergic_to"] * len(PEOPLE), FOODS, strict=True))
        shown, held_out = allergies[:5], allergies[5:]

        ids, matrix = facts.embeddings()
        training = [id_ for id_ in ids if id_ not in held_out]
        rows = matrix[[ids.index(id_) for id_ in training]]
        wanted = [training.index(id_) for id_ in shown]

        def loss(query):
            return -np.mean(np.log(attention(query, rows)[wanted]))

        def report(when, query):
            ranked = [fact.id for fact in facts.attend(query, k=len(allergies)).facts]
            found = len(set(ranked) & set(held_out))
            print(f"{when}: loss {loss(query):.2f}, finds {found} of {len(held_out)} held-out allergies")

        # Hashed features know no meaning, so these words start out finding the wrong facts.
        query = facts.embed("what must the cook avoid")
        report("before", query)
        for _ in range(STEPS):
            query = query - STEP_SIZE * grad(loss)(query)
        report("after", query)


if __name__ == "__main__":
    main()
