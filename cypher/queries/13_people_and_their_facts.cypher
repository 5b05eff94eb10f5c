// Who lives, works and likes what
// The facts that hold between two entities, homes and employers first, with the notes that they came from.
MATCH (who)<-[subject:SUBJECT]-(fact:Fact {space: 'demo'})-[object:OBJECT]->(what)
WHERE fact.until IS NULL OR fact.until > datetime()
WITH *
ORDER BY NOT fact.relation IN ['lives_in', 'works_at'], fact.confidence DESC, fact.since DESC
LIMIT 25
OPTIONAL MATCH (fact)-[derived:DERIVED_FROM]->(note)
RETURN who, subject, fact, object, what, derived, note
LIMIT 100
