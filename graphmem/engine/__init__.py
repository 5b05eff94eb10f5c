"""The engine: storage and indexes, which know nothing of any one kind of memory.

Open `store` for SQLite and Neo4j, `index` for the graph in RAM and spreading activation, `transactions` for
how a handler reads and commits, and `text` for the inverted index and the reader of times.
"""
