// Format 2 adds kinds of record, and shows Cypher what follows from the steps.
// Whoever opens the store fills that in for each space with this label, and then removes the label.

MATCH (s:GraphmemSpace) WHERE s.head IS NOT NULL SET s:GraphmemUpgrading;
