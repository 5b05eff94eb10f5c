// Routines
// Each routine that `learn` has found, with the events that are its steps.
MATCH part = (:Event)-[:PART_OF]->(:Concept {space: 'demo', routine: true})
RETURN part
LIMIT 200
