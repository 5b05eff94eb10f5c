// Learned causes
// What `learn` has found to cause what, with its usual delay and its evidence.
MATCH (effect:Event {space: 'demo'})-[caused:CAUSED_BY {learned: true}]->(cause:Event)
RETURN cause.label AS cause, effect.label AS effect, caused.delay_seconds AS seconds,
       caused.count AS times, caused.chances AS chances
ORDER BY times DESC, effect, cause
LIMIT 100
