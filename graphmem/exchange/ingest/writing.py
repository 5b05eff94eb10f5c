"""Idempotent bulk load: each row has an id, so a repeated or resumed ingest counts nothing twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphmem.core.errors import Conflict, Error, InvalidInput
from graphmem.core.handle import Send
from graphmem.core.values import DERIVED_ID
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.end_of_log import settle
from graphmem.exchange.ingest.progress import Progress
from graphmem.exchange.ingest.rows import Rows, Spooled
from graphmem.exchange.ingest.schema import APPLIED, DESCRIBE_HOME, LOG_ROWS, Applied, Home, Resend
from graphmem.exchange.ingest.spool import Spool


@dataclass
class Ingested:
    observed: int = 0
    duplicates: int = 0
    frozen: int = 0
    # Duplicates that an earlier ingest stored otherwise, as with another lookup file.
    read_otherwise: int = 0
    # Duplicates that have the time and the name of a forgotten row.
    forgotten: int = 0


def reject_taken_ids(send: Send, spool: Spool) -> None:
    """Find the ids that the files give and the space has for other content, while nothing is written."""
    for batch in spool.batches(given_ids_only=True):
        for key in _applied(send, batch).different:
            cause = f"the space has other content under the id {key!r}"
            spool.withdraw(key, f"{cause}. To do without ids, add --map ignore=id")


def drop_read_before(send: Send, spool: Spool, literal: Spool) -> int:
    """Leave out the rows that the space holds already as `literal` has them, and return their number."""

    def known() -> Iterator[Spooled]:
        for batch in literal.batches():
            applied = _applied(send, batch)
            ids = {*applied.same, *(key for key in applied.different if key.startswith(DERIVED_ID))}
            yield from (row for row in batch if row.id in ids)

    return spool.drop_known(known()) if literal.count() else 0


@contextmanager
def describing(send: Send, homes: list[Home]) -> Iterator[None]:
    """Describes homes before their rows are written, to rename areas, and after, for the new entities."""
    for home in homes:
        send(DESCRIBE_HOME, home)
    yield
    for home in homes:
        send(DESCRIBE_HOME, home)


def write(send: Send, spool: Spool, on_progress: Progress, *, skip_bad: bool) -> Ingested:
    ingested, done, total = Ingested(duplicates=spool.repeats), 0, spool.count()
    for batch in spool.batches():
        try:
            _write(send, batch, ingested, spool, skip_bad)
        except Error as error:
            _locate(error, batch, ingested.observed)
            raise
        done += len(batch)
        on_progress(done, total)
        if done == total and ingested.observed:
            ingested.frozen += settle(send, _observations(batch.with_words()))
    return ingested


def _write(send: Send, batch: Rows, ingested: Ingested, spool: Spool, skip_bad: bool) -> None:
    rows, files = batch.request(), set(batch.cells["file"].tolist())
    rows.settled, rows.live = all(batch.files[file] in spool.settled for file in files), spool.live
    try:
        result = send(LOG_ROWS, rows)
    except (InvalidInput, Conflict) as error:
        for part in _retries(send, batch, ingested, spool if skip_bad else None, error):
            _write(send, part, ingested, spool, skip_bad)
    else:
        ingested.observed += result.observed
        ingested.duplicates += result.duplicates
        ingested.frozen += result.frozen
        ingested.read_otherwise += result.read_otherwise
        ingested.forgotten += result.forgotten


def _retries(send: Send, batch: Rows, ingested: Ingested, skipping: Spool | None, error: Error) -> list[Rows]:
    """What to send in place of a batch that the space refused."""
    different = set(_applied(send, batch).different) if isinstance(error, Conflict) else set()
    rest = batch[[not (row.derived_id and row.id in different) for row in batch]] if different else batch
    if known := len(batch) - len(rest):
        ingested.duplicates += known
        ingested.read_otherwise += known
        return [rest] if rest else []
    if skipping is None:
        raise error
    if len(batch) > 1:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    (row,) = batch
    skipping.reject(row.line, str(error), row.file)
    return []


def _locate(error: Error, batch: Rows, committed: int) -> None:
    message = str(error)
    if isinstance(error, InvalidInput | Conflict):
        file = next(iter(batch)).file
        lines = [row.line for row in batch if row.file == file]
        span = f"lines {min(lines)} to {max(lines)}" if len(lines) > 1 else f"line {lines[0]}"
        message = f"{file}, {span}: {message}. --skip-bad finds such rows and leaves them out"
    written = f"{committed:,} observations were stored; run it again to resume" if committed else ""
    error.args = (f"{message}. {written}" if written else message,)
    error.details["committed"] = committed


def _observations(batch: Rows) -> list[Observation]:
    return [Observation.model_validate(row.observation) for row in batch]


def _applied(send: Send, batch: Rows) -> Applied:
    return send(APPLIED, Resend(observations=_observations(batch)))
