// What was said about a thing
// The notes that mention it, with their episodes and whatever else they mention.
MATCH (thing:Entity {space: 'demo', label: 'Blue coat'})<-[mention:MENTIONS]-(note:Note)
OPTIONAL MATCH (note)-[link:MENTIONS|IN_EPISODE]->(other) WHERE other <> thing
RETURN thing, mention, note, link, other
LIMIT 100
