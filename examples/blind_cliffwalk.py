"""Blind Cliffwalk (Schaul and others, 2016): prioritised replay learns in fewer updates than uniform.

Of two actions in each of n states, one goes on and the other ends the walk. Only the last step of the one
right walk is rewarded. The memory holds the transitions of all 2ⁿ sequences of actions, so nearly all of
them teach nothing.

    python examples/blind_cliffwalk.py [STATES] [SEEDS]
"""

import sys
from collections.abc import Iterator
from itertools import count, product

import numpy as np

import graphmem

AGENT = 0
STEP_SIZE = 0.25
TOLERANCE = 1e-3
BATCH = 4
# Keeps a transition whose error is 0 for now from never being drawn again.
EPSILON = 1e-4


def transitions(states: int) -> Iterator[graphmem.Experience]:
    ticks = count()
    for actions in product((0, 1), repeat=states):
        for state, action in enumerate(actions):
            right, last = action == state % 2, state == states - 1
            yield graphmem.Experience(
                agent_id=AGENT,
                timestamp=next(ticks),
                state={"at": state},
                action={"choice": action},
                next_state={"at": state + 1} if right and not last else {},
                reward=float(right and last),
                is_terminal=last or not right,
                priority=1.0,
            )
            if not right:
                break


def updates_to_converge(states: int, alpha: float, seed: int) -> int:
    """Q-learning from replay alone, until the table's mean squared error is below TOLERANCE."""
    discount = 1 - 1 / states
    truth = np.zeros((states, 2))
    for state in range(states):
        truth[state, state % 2] = discount ** (states - 1 - state)
    table = np.random.default_rng(seed).normal(0, 0.1, truth.shape)
    with graphmem.open(":memory:") as mem:
        mem.experiences.save_experiences(transitions(states))
        memory = graphmem.ExperienceMemory(mem.experiences, seed=seed)
        updates = 0
        while np.mean((table - truth) ** 2) >= TOLERANCE:
            # The walk is deterministic, so replay biases no target and needs no importance weights.
            samples = memory.sample(AGENT, BATCH, alpha, beta=0)
            errors = [learn(table, sample.experience, discount) for sample in samples]
            updates += BATCH
            if alpha:
                memory.update_priorities(samples, np.abs(errors) + EPSILON)
    return updates


def learn(table: np.ndarray, step: graphmem.Experience, discount: float) -> float:
    future = 0.0 if step.is_terminal else discount * table[step.next_state["at"]].max()
    cell = step.state["at"], step.action["choice"]
    error = step.reward + future - table[cell]
    table[cell] += STEP_SIZE * error
    return float(error)


def main(states: int = 8, seeds: int = 10) -> None:
    for name, alpha in [("uniform", 0.0), ("prioritised", 1.0)]:
        updates = [updates_to_converge(states, alpha, seed) for seed in range(seeds)]
        print(f"{name}: median {np.median(updates):.0f} updates, from {min(updates)} to {max(updates)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
