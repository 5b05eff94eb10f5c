// One day's timeline
// The latest day, in UTC. For another, write such as date('2026-03-07') after WITH.
MATCH (episode:Episode {space: 'demo'})
WITH date(max(episode.start_time)) AS day
MATCH (episode:Episode {space: 'demo'})
WHERE date(episode.start_time) = day
RETURN episode.start_time AS start, episode.end_time AS end, episode.location_label AS place,
       [(episode)-[:INVOLVES]->(event:Event) | event.label] AS events,
       episode.boundary_reason AS ended_by
ORDER BY start
