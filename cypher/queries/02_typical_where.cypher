// What is typical where
// The weight is the number of visits in which the entity was seen there.
MATCH (entity:Entity {space: 'demo'})-[typical:TYPICAL_IN]->(place:Location)
RETURN place.label AS place, entity.label AS entity, typical.weight AS visits,
       round(typical.seconds / 3600, 1) AS hours
ORDER BY visits DESC, place, entity
LIMIT 100
