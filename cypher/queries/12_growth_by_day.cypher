// Growth by day
// New nodes on each day in UTC, by the time of the observation that made them.
MATCH (node:Graphmem {space: 'demo'})
WHERE node.id IS NOT NULL
RETURN date(node.created_at) AS day, count(*) AS nodes,
       count(CASE WHEN node:Episode THEN 1 END) AS episodes,
       count(CASE WHEN node:Entity THEN 1 END) AS entities
ORDER BY day
