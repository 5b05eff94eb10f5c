// Format 2 adds kinds of record and fields, and needs no change to the schema or to what is stored.
