// Growth by day
// New nodes on each day, by the time of the observation that made them.
MATCH (node:Graphmem {space: 'demo'})
WHERE node.id IS NOT NULL
RETURN date(datetime({datetime: node.created_at, timezone: 'UTC'})) AS day, count(*) AS nodes,
       count(CASE WHEN node:Episode THEN 1 END) AS episodes,
       count(CASE WHEN node:Entity THEN 1 END) AS entities
ORDER BY day
