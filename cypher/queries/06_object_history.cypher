// An object's history
// The episodes in which it was seen, newest first. Change the label to follow another.
MATCH (:Entity {space: 'demo', label: 'Keys'})<-[:INVOLVES]-(episode:Episode)
RETURN datetime({datetime: episode.start_time, timezone: 'UTC'}) AS start,
       episode.location_label AS place, episode.id AS episode
ORDER BY start DESC
LIMIT 50
