// Things and their places
// The whole home at a glance: each entity, where it is seen, and its category.
MATCH (entity:Entity {space: 'demo'})-[link:TYPICAL_IN|RELATED_TO|PART_OF]->(other)
RETURN entity, link, other
ORDER BY link.weight DESC
LIMIT 200
