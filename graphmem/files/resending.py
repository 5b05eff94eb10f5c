"""Tells what a resend would meet, without writing."""

from graphmem.model.errors import Conflict
from graphmem.model.transfer import APPLIED, Applied, Resend
from graphmem.space.access import Space, handles
from graphmem.space.draft import Draft
from graphmem.space.receipts import Receipts


@handles(APPLIED)
def applied(space: Space, request: Resend) -> Applied:
    found = Applied(same=[], different=[])
    named = {observation.id: observation for observation in request.observations if observation.id}
    with space.reading() as now:
        receipts = Receipts(Draft(now.index, now.store, space.scope), named)
        for id_, observation in named.items():
            try:
                if not receipts.is_new(id_, observation):
                    found.same.append(id_)
            except Conflict:
                found.different.append(id_)
    return found
