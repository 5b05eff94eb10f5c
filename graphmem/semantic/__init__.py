"""Semantic memory: what is known, apart from the occasion on which it was learned.

Open `graph` for nodes, edges and entities, `notes` for text, `facts` for dated triples, and `extraction` for
how notes become entities and facts.
"""
