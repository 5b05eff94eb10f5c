// One day's timeline
// The latest day. For another, write such as date('2026-03-07') AS day after the first WITH.
MATCH (episode:Episode {space: 'demo'})
WITH max(date(datetime({datetime: episode.start_time, timezone: 'UTC'}))) AS day
MATCH (episode:Episode {space: 'demo'})
WITH day, episode, datetime({datetime: episode.start_time, timezone: 'UTC'}) AS start
WHERE date(start) = day
RETURN start, datetime({datetime: episode.end_time, timezone: 'UTC'}) AS end, episode.location_label AS place,
       [(episode)-[:INVOLVES]->(event:Event) | event.label] AS events,
       episode.boundary_reason AS ended_by
ORDER BY start
