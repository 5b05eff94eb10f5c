// The map of places
// LEADS_TO is learned, and its weight counts the moves. PART_OF is stated.
MATCH (place:Location {space: 'demo'})
OPTIONAL MATCH (place)-[way:LEADS_TO|PART_OF]->(other:Location)
RETURN place, way, other
LIMIT 300
