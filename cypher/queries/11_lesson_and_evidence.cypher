// A lesson and its evidence
// Each lesson, and the runs that it was derived from.
MATCH (lesson:Note {space: 'demo'})-[derived:DERIVED_FROM]->(evidence)
WHERE lesson.memory_type IN ['reflection', 'strategy']
RETURN lesson, derived, evidence
LIMIT 100
