// Format 3 adds fields, and keeps no digest of what was forgotten.
// Whoever opens the store upgrades each space that has this mark, and then deletes the mark.

MATCH (s:GraphmemSpace) WHERE s.head IS NOT NULL MERGE (:GraphmemRecord {key: '/upgrading/' + s.key, body: s.key});
