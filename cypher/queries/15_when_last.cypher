// When each event last happened
// In episodes and in open frames, newest first, with how often it has happened.
CALL () {
  MATCH (event:Event {space: 'demo'})<-[involves:INVOLVES]-(:Episode)
  WHERE involves.last_time IS :: ZONED DATETIME NOT NULL
  RETURN event.label AS event, involves.last_time AS time, involves.count AS times
  UNION ALL
  MATCH (frame:Frame {space: 'demo'})
  UNWIND range(0, size(frame.events) - 1) AS n
  RETURN frame.events[n] AS event, frame.starts[n] AS time, 1 AS times
}
WITH event, max(time) AS time, sum(times) AS times
RETURN event, datetime({datetime: time, timezone: 'UTC'}) AS last_time, times
ORDER BY last_time DESC, event
LIMIT 1000
