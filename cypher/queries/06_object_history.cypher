// An object's history
// When and where it was last seen in each episode and open frame, newest first.
// Change the label to follow another.
MATCH (thing:Entity {space: 'demo', label: 'Keys'})
CALL (thing) {
  MATCH (thing)<-[seen:INVOLVES]-(episode:Episode)
  WHERE seen.last_time IS :: ZONED DATETIME NOT NULL
  RETURN seen.last_time AS time, episode.id AS episode,
         COLLECT { MATCH (place:Location {space: thing.space, id: seen.location_ids[-1]}) RETURN place.label }[0] AS place
  UNION ALL
  MATCH (frame:Frame {space: 'demo'})
  WHERE thing.label IN frame.entities AND frame.start_time <= thing.last_seen <= frame.end_time
  RETURN thing.last_seen AS time, 'open frame' AS episode, thing.last_location AS place
}
RETURN datetime({datetime: time, timezone: 'UTC'}) AS last_seen, place, episode
ORDER BY time DESC
LIMIT 50
