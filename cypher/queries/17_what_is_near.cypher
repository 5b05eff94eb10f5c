// What is near a point
// The entities that have a position, nearest first, in metres on the floor plan.
WITH point({x: 0.0, y: 0.0}) AS here
MATCH (entity:Entity {space: 'demo'})
WHERE entity.position IS :: POINT NOT NULL AND entity.gone IS NULL
WITH entity, point.distance(here, point({x: entity.position.x, y: entity.position.y})) AS metres
RETURN entity.label AS entity, metres, entity.last_location AS place, entity.position AS position
ORDER BY metres, entity
LIMIT 25
