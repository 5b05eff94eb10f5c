// Format 2 adds kinds of record, and shows Cypher what follows from the steps.
// Whoever opens the store fills that in for each space that has this mark, and then deletes the mark.

MATCH (s:GraphmemSpace) WHERE s.head IS NOT NULL MERGE (:GraphmemRecord {key: '/upgrading/' + s.key, body: s.key});
