// An episode and its neighbours
// The latest one: its place, entities, events and notes, and the episode before it.
MATCH (episode:Episode {space: 'demo'})
WITH episode ORDER BY episode.start_time DESC LIMIT 1
MATCH (episode)-[link]-(neighbour)
RETURN episode, link, neighbour
