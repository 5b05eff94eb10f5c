// What is going on now
// The open frame of each stream, which will be its next episode.
MATCH (frame:Frame {space: 'demo'})
WITH frame ORDER BY frame.end_time DESC LIMIT 100
RETURN frame.stream AS stream, frame.summary AS summary,
       datetime({datetime: frame.end_time, timezone: 'UTC'}) AS until
