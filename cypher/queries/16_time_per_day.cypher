// Time per day
// How often one event began on each day, and how long it lasted. Time past midnight counts for the next day.
WITH 'sleep' AS name
CALL (name) {
  MATCH (:Event {space: 'demo', label: name})<-[involves:INVOLVES]-(:Episode)
  WHERE involves.first_time IS :: ZONED DATETIME NOT NULL
  RETURN coalesce(involves.starts, [involves.first_time]) AS starts,
         coalesce(involves.durations, [involves.seconds]) AS durations
  UNION ALL
  MATCH (frame:Frame {space: 'demo'})
  WITH frame, [n IN range(0, size(frame.events) - 1) WHERE frame.events[n] = name] AS own
  RETURN [n IN own | frame.starts[n]] AS starts, [n IN own | frame.durations[n]] AS durations
}
UNWIND range(0, size(starts) - 1) AS n
WITH name, datetime({datetime: starts[n], timezone: 'UTC'}) AS start, durations[n] AS seconds
WITH name, start, start + duration({microseconds: toInteger(round(seconds * 1e6))}) AS finish
UNWIND range(0, duration.inDays(date(start), date(finish)).days) AS later
WITH name, start, finish, later, date(start) + duration({days: later}) AS day
WITH name, day, later,
     CASE WHEN later = 0 THEN start ELSE datetime({date: day, timezone: 'UTC'}) END AS since,
     CASE WHEN day = date(finish) THEN finish
          ELSE datetime({date: day + duration({days: 1}), timezone: 'UTC'}) END AS until
WHERE later = 0 OR since < until
RETURN name AS event, day, count(CASE WHEN later = 0 THEN 1 END) AS times,
       sum(duration.inSeconds(since, until).microseconds) / 1e6 AS seconds
ORDER BY day
