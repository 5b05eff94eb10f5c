"""The names that the integration's files share."""

DOMAIN = "graphmem"
CONF_SPACE, CONF_QUESTION = "space", "question"
# graphmem's limit, in characters.
MAX_QUESTION = 1_000
