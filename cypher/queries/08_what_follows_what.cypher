// What follows what
// The commonest successions of events.
MATCH (earlier:Event {space: 'demo'})-[followed:FOLLOWED_BY]->(later:Event)
RETURN earlier.label AS earlier, later.label AS later, followed.weight AS times
ORDER BY times DESC, earlier, later
LIMIT 25
