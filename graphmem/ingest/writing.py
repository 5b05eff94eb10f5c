"""Idempotent bulk load: each row has an id, so a repeated or resumed ingest counts nothing twice."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from graphmem.core.batches import in_batches
from graphmem.core.errors import Conflict, Error, InvalidInput
from graphmem.core.handle import Send
from graphmem.episodes.schema import OBSERVE, BatchResult, Observation, Observations
from graphmem.ingest.progress import Progress
from graphmem.ingest.schema import APPLIED, Applied, Resend
from graphmem.ingest.settling import settle
from graphmem.ingest.spool import ID_PREFIX, Spool, Spooled


@dataclass
class Ingested:
    observed: int = 0
    duplicates: int = 0
    frozen: int = 0
    # Duplicates that an earlier ingest stored otherwise, as with another lookup file.
    read_otherwise: int = 0


def reject_taken_ids(send: Send, spool: Spool) -> None:
    """Find the ids that the files give and the space has for other content, while nothing is written."""
    # The sort has read every row before it gives the first, so rows can be withdrawn meanwhile.
    for batch in _batches(spool, given_ids_only=True):
        for key in _applied(send, batch).different:
            cause = f"the space has other content under the id {key!r}"
            spool.withdraw(key, f"{cause}. To do without ids, add --map ignore=id")


def drop_read_before(send: Send, spool: Spool, literal: Spool) -> int:
    """Leave out the rows that the space holds already as `literal` has them, and return their number."""

    def known() -> Iterator[Spooled]:
        for batch in _batches(literal):
            applied = _applied(send, batch)
            ids = {*applied.same, *(key for key in applied.different if key.startswith(ID_PREFIX))}
            yield from (row for row in batch if row.observation["id"] in ids)

    return spool.drop_known(known()) if literal.count() else 0


def write(send: Send, spool: Spool, on_progress: Progress, *, skip_bad: bool) -> Ingested:
    ingested, done, total = Ingested(duplicates=spool.repeats), 0, spool.count()
    for batch in _batches(spool):
        try:
            _write(send, batch, ingested, spool if skip_bad else None)
        except Error as error:
            _locate(error, batch, ingested.observed)
            raise
        done += len(batch)
        on_progress(done, total)
        if done == total and ingested.observed:
            ingested.frozen += settle(send, _observations(batch))
    return ingested


def _write(send: Send, batch: list[Spooled], ingested: Ingested, skipping: Spool | None) -> None:
    try:
        result = cast(BatchResult, send(OBSERVE, Observations.model_construct(_observations(batch))))
    except (InvalidInput, Conflict) as error:
        for part in _retries(send, batch, ingested, skipping, error):
            _write(send, part, ingested, skipping)
    else:
        ingested.observed += result.observed
        ingested.duplicates += result.duplicates
        ingested.frozen += result.frozen


def _retries(
    send: Send, batch: list[Spooled], ingested: Ingested, skipping: Spool | None, error: Error
) -> list[list[Spooled]]:
    """What to send in place of a batch that the space refused."""
    different = set(_applied(send, batch).different) if isinstance(error, Conflict) else set()
    rest = [row for row in batch if not (row.derived_id and row.observation["id"] in different)]
    if known := len(batch) - len(rest):
        ingested.duplicates += known
        ingested.read_otherwise += known
        return [rest] if rest else []
    if skipping is None:
        raise error
    if len(batch) > 1:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    skipping.reject(batch[0].line, str(error), batch[0].file)
    return []


def _locate(error: Error, batch: list[Spooled], committed: int) -> None:
    message = str(error)
    if isinstance(error, InvalidInput | Conflict):
        lines = [row.line for row in batch if row.file == batch[0].file]
        span = f"lines {min(lines)} to {max(lines)}" if len(lines) > 1 else f"line {lines[0]}"
        message = f"{batch[0].file}, {span}: {message}. --skip-bad finds such rows and leaves them out"
    written = f"{committed:,} observations were stored; run it again to resume" if committed else ""
    error.args = (f"{message}. {written}" if written else message,)
    error.details["committed"] = committed


def _batches(spool: Spool, *, given_ids_only: bool = False) -> Iterator[list[Spooled]]:
    return in_batches(spool.observations(given_ids_only=given_ids_only), lambda row: row.size)


def _observations(batch: list[Spooled]) -> list[Observation]:
    return [Observation.model_validate(row.observation) for row in batch]


def _applied(send: Send, batch: list[Spooled]) -> Applied:
    return send(APPLIED, Resend(observations=_observations(batch)))
