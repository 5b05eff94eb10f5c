def ids(mem, *cue, **query):
    return [note.id for note in mem.recall(*cue, **query).notes]


def store_notes(mem, **texts):
    mem.remember_many({"id": id_, "text": text} for id_, text in texts.items())


def talk(mem, start, **turns):
    """Each turn is "Actor: text", a minute after the one before."""
    for minute, (id_, turn) in enumerate(turns.items()):
        actor, text = turn.split(": ", 1)
        mem.observe(id=id_, actor=actor, text=text, time=f"{start}:{minute:02}")


def linked(mem, id_, edge_type="mentions"):
    """The labels of what a node's edges of one type lead to."""
    edges = [edge for edge in mem.graph.get_edges_from(id_) if edge.edge_type == edge_type]
    return sorted(mem.graph.get_node(edge.target_id).label for edge in edges)
