"""Duplicate detection: which observation ids a space has applied already."""

from graphmem.core.errors import Conflict
from graphmem.engine.transactions.access import Space
from graphmem.engine.transactions.draft import Draft
from graphmem.engine.transactions.receipts import Receipts
from graphmem.exchange.ingest.schema import Applied, Resend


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
