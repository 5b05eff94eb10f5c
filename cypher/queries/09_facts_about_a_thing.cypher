// The facts about a thing
// With when each held. One that has an end is history.
MATCH (:Entity {space: 'demo', label: 'Ana'})<-[:SUBJECT|OBJECT]-(fact:Fact)
MATCH (fact)-[:SUBJECT]->(subject)
OPTIONAL MATCH (fact)-[:OBJECT]->(object)
RETURN subject.label AS subject, fact.relation AS relation, coalesce(object.label, fact.value) AS object,
       fact.since AS since, fact.until AS until
ORDER BY since, relation
LIMIT 100
