"""Duplicate detection: which observation ids a space has applied already."""

from graphmem.core.errors import Conflict
from graphmem.ingest.schema import Applied, Resend
from graphmem.space.access import Space
from graphmem.space.draft import Draft
from graphmem.space.receipts import Receipts


def applied(space: Space, request: Resend) -> Applied:
    found = Applied(same=[], different=[])
    named = {observation.id: observation for observation in request.observations if observation.id}
    with space.reading() as snapshot:
        receipts = Receipts(Draft(snapshot.index, snapshot.store, space.scope), named)
        for id_, observation in named.items():
            try:
                if not receipts.is_new(id_, observation):
                    found.same.append(id_)
            except Conflict:
                found.different.append(id_)
    return found
