// Causes
// From each effect back through its causes. These are stated, recorded or learned.
MATCH chain = (:Event {space: 'demo'})-[:CAUSED_BY*1..5]->(:Event)
RETURN chain
LIMIT 100
