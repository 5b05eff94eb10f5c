"""Every query that runs on a space. Users' text is always a parameter.

Hot queries return one record that holds lists, because records are what the driver is slow at.
The index hints keep a plan that was made on an empty database from scanning a full one.
"""

import re
from typing import Final, LiteralString

HEAD: Final = "MATCH (s:GraphmemSpace {key: $key}) RETURN s.head"

# Writing to the node takes its lock. The node outlives `erase`, so that no writer waits on a deleted one.
LOCK: Final = "MERGE (s:GraphmemSpace {key: $key}) SET s.locked = true RETURN s.head, s.erasing"

SPACES: Final = "MATCH (s:GraphmemSpace) WHERE s.head IS NOT NULL RETURN collect(s.name)"

UPGRADING: Final = """
MATCH (n:GraphmemRecord) USING INDEX SEEK n:GraphmemRecord(key) WHERE n.key STARTS WITH '/upgrading/'
MATCH (s:GraphmemSpace {key: n.body}) USING INDEX SEEK s:GraphmemSpace(key)
RETURN collect([n.key, s.name])"""
UPGRADED: Final = "MATCH (n:GraphmemRecord {key: $key}) USING INDEX SEEK n:GraphmemRecord(key) DELETE n"

_NODES: Final = """
UNWIND $seqs AS seq
MATCH (n:Graphmem {space: $space, _seq: seq}) USING INDEX SEEK n:Graphmem(space, _seq)
"""

NODES: Final = _NODES + "RETURN collect(n._record)"

HEAD_AND_NODES: Final = (
    _NODES
    + """WITH collect(n._record) AS records
OPTIONAL MATCH (s:GraphmemSpace {key: $key}) USING INDEX SEEK s:GraphmemSpace(key)
RETURN s.head, records"""
)

NODES_BY_ID: Final = """
UNWIND $ids AS id
MATCH (n:Graphmem {space: $space, id: id}) USING INDEX SEEK n:Graphmem(space, id)
RETURN collect(n._record)"""

RECORDS: Final = """
UNWIND $keys AS key
MATCH (n:GraphmemRecord {key: key}) USING INDEX SEEK n:GraphmemRecord(key)
RETURN collect(n.body)"""

SCAN: Final = """
MATCH (n:GraphmemRecord) USING INDEX SEEK n:GraphmemRecord(key) WHERE n.key > $after AND n.key < $before
WITH n ORDER BY n.key LIMIT $limit
RETURN collect(n.body), max(n.key)"""

_EDGES: Final = """
UNWIND $edges AS row
MATCH (a:Graphmem {space: $space, _seq: row[0]}) USING INDEX SEEK a:Graphmem(space, _seq)
MATCH (b:Graphmem {space: $space, _seq: row[2]}) USING INDEX SEEK b:Graphmem(space, _seq)
WITH row, a, b
MATCH (a)-[r]->(b) WHERE type(r) = row[1] AND coalesce(r._lane, 0) = row[3]
"""

EDGES: Final = (
    _EDGES
    + """RETURN collect([row[4], r.weight, r.seconds, r._stated, r.id, r._properties,
    r.created_at.epochMillis * 1000 + r.created_at.microsecond % 1000,
    r.updated_at.epochMillis * 1000 + r.updated_at.microsecond % 1000])"""
)

PAGE: Final = """
MATCH (n:Graphmem) USING INDEX SEEK n:Graphmem(space, _seq)
WHERE n.space = $space AND n._seq >= $first AND n._seq < $last
"""

# Edges name their targets by id(), because reading two properties of each target takes twice as long.
# That function is deprecated, but stays in Cypher 5, and its numbers hold while the space is locked.
OUTLINE_NODES: Final = "CYPHER 5" + PAGE + "UNWIND [id(n)] + n._outline AS value RETURN collect(value)"

OUTLINE_EDGES: Final = (
    "CYPHER 5"
    + PAGE
    + """WITH n, n._seq * $node AS source
MATCH (n)-[r]->(m)
WITH r, id(m) AS target, source + $types[type(r)] + coalesce(r._lane, 0) AS key WHERE key IS NOT NULL
RETURN collect(key), collect(target), collect(coalesce(toFloatOrNull(r.weight), 1.0)),
    collect(CASE WHEN type(r) = 'TYPICAL_IN' AND r.seconds > 0 THEN [key, target, r.seconds] END)"""
)

OUTLINE_OF: Final = (
    _NODES
    + """CALL (n, seq) {
    MATCH (n)-[r]->(m) WHERE m.space = $space
    WITH r, seq * $node + $types[type(r)] + m._seq * $neighbour + coalesce(r._lane, 0) AS key
    WHERE key IS NOT NULL
    RETURN collect(key) AS keys, collect(coalesce(toFloatOrNull(r.weight), 1.0)) AS weights,
        collect(CASE WHEN type(r) = 'TYPICAL_IN' AND r.seconds > 0 THEN [key, r.seconds] END) AS stays
}
RETURN collect([n._outline, keys, weights, stays])"""
)

CENSUS: Final = (
    PAGE
    + """CALL (n) {
    RETURN toString(n._outline[1]) AS type, n.created_at AS at
    UNION ALL
    MATCH (n)-[r]->(m:Graphmem) WHERE m.space = $space AND type(r) IN keys($types)
    RETURN type(r) AS type, coalesce(r.created_at, n.created_at) AS at
}
WITH type, toInteger(floor(at.epochMillis / (1000.0 * $period))) AS period, count(*) AS made
RETURN collect([type, period, made])"""
)

REMOVE: Final = (
    "CALL () {"
    + _EDGES
    + """DELETE r }
CALL () {
    UNWIND $nodes AS seq
    MATCH (n:Graphmem {space: $space, _seq: seq}) USING INDEX SEEK n:Graphmem(space, _seq)
    DETACH DELETE n
}"""
)


def _with_times(query: LiteralString) -> LiteralString:
    """Spells out each `AT(microseconds)` as a datetime. Microseconds alone overflow past 292 years."""
    time = r"$epoch + duration({seconds: \1 / 1000000, microseconds: \1 % 1000000})"
    return re.sub(r"\bAT\((.+?)\)", time, query)


# For a `row` as `node_row` makes it.
SET_NODE: Final = _with_times("""
    SET n = row[2]
    FOREACH (time IN row[3] | SET n[time[0]] = AT(time[1]))
""")


# For `shown` as `involvement_row` makes it, or null.
_SET_INVOLVEMENT: Final = _with_times("""r.first_time = AT(shown[0]),
        r.last_time = AT(shown[1]), r.count = shown[2], r.seconds = shown[3],
        r.starts = [at IN shown[4] | AT(at)], r.durations = shown[5],
        r.location_ids = shown[6]""")

# For stored episodes. An edge on which the user has put a property of one of these names stays as it is.
SHOW_INVOLVEMENTS: Final = (
    """
UNWIND $episodes AS row
MATCH (e:Graphmem {space: $space, _seq: row[0]}) USING INDEX SEEK e:Graphmem(space, _seq)
MATCH (e)-[r:INVOLVES]->(thing)
WHERE r._lane IS NULL AND none(name IN $names WHERE coalesce(r._properties, '') CONTAINS '"' + name + '":')
WITH r, row[1][toString(thing._seq)] AS shown
SET """
    + _SET_INVOLVEMENT
)


def _recount(kind: LiteralString) -> LiteralString:
    return f"""
CALL () {{
    UNWIND $commit.counts.{kind} AS row
    MATCH ()-[r:{kind} {{_key: row[0]}}]->() USING INDEX SEEK r:{kind}(_key)
    SET r.weight = row[1], r.seconds = row[2], r.updated_at = AT(row[3])
    RETURN count(*) AS {kind}
}}"""


# One statement, and so one round trip, whatever the commit holds. Planning it takes up to a second, so it
# is planned once: Neo4j would plan it anew as the graph grows, and for each size of a list outside a map.
WRITE: Final = _with_times(
    """CYPHER replan=skip
MATCH (s:GraphmemSpace {key: $key}) SET s.head = $commit.head, s.name = $space
WITH s
CALL () {
    UNWIND $commit.removed_records AS key
    MATCH (n:GraphmemRecord {key: key}) USING INDEX SEEK n:GraphmemRecord(key)
    DETACH DELETE n
}
CALL () {
    UNWIND $commit.frames AS row
    MERGE (n:GraphmemRecord {key: row[0]}) ON CREATE SET n:Frame, n.space = row[1]
    SET n += row[2], n.start_time = AT(row[3]),
        n.end_time = AT(row[4])
    FOREACH (more IN row[5] |
        SET n.events = coalesce(n.events, [])[..more[0]] + more[1],
            n.starts = coalesce(n.starts, [])[..more[0]]
                + [at IN more[2] | AT(at)],
            n.durations = coalesce(n.durations, [])[..more[0]] + more[3])
}
CALL () {
    UNWIND $commit.records AS row
    OPTIONAL MATCH (n:GraphmemRecord {key: row[0]}) USING INDEX SEEK n:GraphmemRecord(key)
    SET n.body = row[1]
    WITH row WHERE n IS NULL
    CREATE (:GraphmemRecord {key: row[0], body: row[1]})
}
CALL () {
    UNWIND $commit.new_nodes AS row
    CREATE (n:Graphmem:$(row[0]))"""
    + SET_NODE
    + """}
CALL () {
    UNWIND $commit.changed_nodes AS row
    MATCH (n:Graphmem {space: $space, _seq: row[1]}) USING INDEX SEEK n:Graphmem(space, _seq)"""
    + SET_NODE
    + """RETURN count(*) AS changed
}
CALL () {
    UNWIND $commit.amended_nodes AS row
    MATCH (n:Graphmem {space: $space, _seq: row[0]}) USING INDEX SEEK n:Graphmem(space, _seq)
    SET n += row[1]
    FOREACH (time IN row[2] | SET n[time[0]] = AT(time[1]))
    RETURN count(*) AS amended
}
CALL () {
    UNWIND $commit.new_edges AS row
    MATCH (a:Graphmem {space: $space, _seq: row[0]}) USING INDEX SEEK a:Graphmem(space, _seq)
    MATCH (b:Graphmem {space: $space, _seq: row[2]}) USING INDEX SEEK b:Graphmem(space, _seq)
    CREATE (a)-[r:$(row[1])]->(b)
    SET r = row[3], r.created_at = AT(row[4]),
        r.updated_at = CASE WHEN row[5] <> row[4] THEN AT(row[5]) END
    RETURN count(*) AS made
}
CALL () {
    UNWIND $commit.involvements AS episode
    MATCH (a:Graphmem {space: $space, _seq: episode[0]}) USING INDEX SEEK a:Graphmem(space, _seq)
    UNWIND episode[1] AS shown
    MATCH (b:Graphmem {space: $space, _seq: shown[-1]}) USING INDEX SEEK b:Graphmem(space, _seq)
    CREATE (a)-[r:INVOLVES]->(b)
    SET r.weight = shown[-2], r.created_at = a.created_at,
        """
    + _SET_INVOLVEMENT
    + """
    RETURN count(*) AS involved
}"""
    + _recount("TYPICAL_IN")
    + _recount("CO_OCCURS")
    + _recount("LEADS_TO")
    + _recount("FOLLOWED_BY")
    + _recount("INVOLVES")
    + "\nRETURN changed + amended + made + involved"
    + " + TYPICAL_IN + CO_OCCURS + LEADS_TO + FOLLOWED_BY + INVOLVES"
)

HIDE: Final = "MATCH (s:GraphmemSpace {key: $key}) SET s.erasing = randomUUID() REMOVE s.head, s.name"
ERASED: Final = "MATCH (s:GraphmemSpace {key: $key}) REMOVE s.erasing"

_SOME_NODES: Final = """
MATCH (n:Graphmem) USING INDEX SEEK n:Graphmem(space, _seq) WHERE n.space = $space AND n._seq >= $first
WITH n ORDER BY n._seq LIMIT $limit
"""

# Each returns how much it deleted, and where the next batch can start. Edges go first, because
# detaching a hub would take all of its edges into one transaction.
ERASE_STEPS: Final[tuple[LiteralString, ...]] = (
    _SOME_NODES
    + """WITH collect(n) AS nodes
CALL (nodes) { UNWIND nodes AS n MATCH (n)-[r]->() WITH r LIMIT $edges DELETE r RETURN count(*) AS cut }
RETURN size(nodes), CASE WHEN cut < $edges THEN nodes[-1]._seq + 1 ELSE $first END""",
    _SOME_NODES + "WITH n, n._seq AS seq DETACH DELETE n RETURN count(*), max(seq)",
    """
MATCH (n:GraphmemRecord) USING INDEX SEEK n:GraphmemRecord(key) WHERE n.key STARTS WITH $space + '/'
WITH n LIMIT $limit DETACH DELETE n RETURN count(*), max(0)""",
)

FORMAT: Final = "MATCH (s:GraphmemSchema {name: 'graphmem'}) RETURN s.format"
SET_FORMAT: Final = """
MERGE (s:GraphmemSchema {name: 'graphmem'}) SET s.locked = true
WITH s WHERE coalesce(s.format, 0) < $format SET s.format = $format"""
