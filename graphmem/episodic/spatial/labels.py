"""Keeps the labels of episodes in step with that of their place."""

from graphmem.core.records import NOWHERE, Location
from graphmem.engine.transactions.draft import Draft
from graphmem.episodic.episodes.step_index import history_of


def relabel_episodes(draft: Draft, place: Location) -> None:
    """Gives the place's new label to the episodes that are named after it."""
    history = history_of(draft)
    for episode in draft.scan(
        sorted(set(map(history.episode, history.place(place.seq).steps.tolist())) - {NOWHERE})
    ):
        if episode.place == place.seq and episode.location_label != place.label:
            episode = draft.edit(episode)
            episode.label = place.label + episode.label.removeprefix(episode.location_label or "")
            episode.location_label = place.label
