// Where everything is now
// What `where` says of each entity that hasn't vanished: its last place, when it was last seen there, and its state.
MATCH (entity:Entity {space: 'demo'})
WHERE (entity.last_seen IS NOT NULL OR entity.state IS NOT NULL) AND entity.gone IS NULL
RETURN entity.label AS entity, entity.last_location AS place,
       CASE WHEN entity.last_seen IS :: ZONED DATETIME NOT NULL
            THEN datetime({datetime: entity.last_seen, timezone: 'UTC'}) END AS last_seen,
       entity.state AS state
ORDER BY entity
LIMIT 1000
