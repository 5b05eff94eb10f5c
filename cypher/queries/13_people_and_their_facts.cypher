// Who lives, works and likes what
// The facts that hold, each with the notes that it was extracted from.
MATCH (fact:Fact {space: 'demo'})-[role:SUBJECT|OBJECT]->(entity)
WHERE fact.until IS NULL OR fact.until > datetime()
OPTIONAL MATCH (fact)-[derived:DERIVED_FROM]->(note)
RETURN fact, role, entity, derived, note
LIMIT 300
