// One day's timeline
// What reaches into the latest day, in order. For another, write such as date('2026-03-07') AS day.
MATCH (part:Episode|Frame {space: 'demo'})
WITH max(date(datetime({datetime: part.start_time, timezone: 'UTC'}))) AS day
MATCH (part:Episode|Frame {space: 'demo'})
WITH day, part, datetime({datetime: part.start_time, timezone: 'UTC'}) AS start,
     datetime({datetime: part.end_time, timezone: 'UTC'}) AS end
WHERE date(start) = day OR (date(start) < day AND end > datetime({date: day, timezone: 'UTC'}))
RETURN start, end, part.location_label AS place,
       coalesce(part.events, COLLECT {
         MATCH (part)-[involves:INVOLVES]->(event:Event)
         RETURN event.label ORDER BY involves.first_time, event.label
       }) AS events,
       coalesce(part.boundary_reason, 'still open') AS ended_by
ORDER BY part.start_time, part.end_time
