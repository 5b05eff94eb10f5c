// Causes
// From each effect back through its causes. Callers state these, because succession is not cause.
MATCH chain = (:Event {space: 'demo'})-[:CAUSED_BY*1..5]->(:Event)
RETURN chain
LIMIT 100
