// Format 1. Every statement can run twice, so any number of processes may apply this file at once.

CREATE CONSTRAINT graphmem_schema IF NOT EXISTS FOR (n:GraphmemSchema) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT graphmem_space IF NOT EXISTS FOR (n:GraphmemSpace) REQUIRE n.key IS UNIQUE;
CREATE CONSTRAINT graphmem_id IF NOT EXISTS FOR (n:Graphmem) REQUIRE (n.space, n.id) IS UNIQUE;

// Writers hold their space's lock, so these need no constraint to stay unique.
CREATE INDEX graphmem_seq IF NOT EXISTS FOR (n:Graphmem) ON (n.space, n._seq);
CREATE INDEX graphmem_record IF NOT EXISTS FOR (n:GraphmemRecord) ON (n.key);

// A counted edge can join two hubs, where finding it by its ends would scan one of them.
CREATE INDEX graphmem_typical_in IF NOT EXISTS FOR ()-[r:TYPICAL_IN]-() ON (r._key);
CREATE INDEX graphmem_co_occurs IF NOT EXISTS FOR ()-[r:CO_OCCURS]-() ON (r._key);
CREATE INDEX graphmem_leads_to IF NOT EXISTS FOR ()-[r:LEADS_TO]-() ON (r._key);
CREATE INDEX graphmem_followed_by IF NOT EXISTS FOR ()-[r:FOLLOWED_BY]-() ON (r._key);
CREATE INDEX graphmem_involves IF NOT EXISTS FOR ()-[r:INVOLVES]-() ON (r._key);
