"""Idempotent bulk load: each row has an id, so a repeated or resumed ingest counts nothing twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphmem.core.batches import in_batches
from graphmem.core.errors import Conflict, Error, InvalidInput
from graphmem.core.handle import Send
from graphmem.core.values import DERIVED_ID
from graphmem.episodic.episodes.schema import Observation
from graphmem.exchange.ingest.end_of_log import settle
from graphmem.exchange.ingest.progress import Progress
from graphmem.exchange.ingest.schema import APPLIED, DESCRIBE_HOME, LOG_ROWS, Applied, Home, LogRows, Resend
from graphmem.exchange.ingest.spool import Spool, Spooled

# A batch holds this many readings in place of one other row.
READINGS_PER_ROW = 9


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
    for batch in _batches(spool):
        try:
            _write(send, batch, ingested, spool, skip_bad)
        except Error as error:
            _locate(error, batch, ingested.observed)
            raise
        done += len(batch)
        on_progress(done, total)
        if done == total and ingested.observed:
            ingested.frozen += settle(send, _observations([row for row in batch if row.template is None]))
    return ingested


def _write(send: Send, batch: list[Spooled], ingested: Ingested, spool: Spool, skip_bad: bool) -> None:
    rows = _as_columns(batch)
    rows.settled, rows.live = all(row.file in spool.settled for row in batch), spool.live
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


def _retries(
    send: Send, batch: list[Spooled], ingested: Ingested, skipping: Spool | None, error: Error
) -> list[list[Spooled]]:
    """What to send in place of a batch that the space refused."""
    different = set(_applied(send, batch).different) if isinstance(error, Conflict) else set()
    rest = [row for row in batch if not (row.derived_id and row.id in different)]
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
    return in_batches(spool.observations(given_ids_only=given_ids_only), lambda row: len(row.body), _weight)


def _weight(row: Spooled) -> float:
    """A row of readings is far less work than an observation."""
    return 1 if row.template is None else min(len(row.template.observation["entities"]) / READINGS_PER_ROW, 1)


def _as_columns(batch: list[Spooled]) -> LogRows:
    """A row that makes a note, or has an id of its own or no time, keeps its id and gets a whole receipt."""
    templates: dict[int, tuple[int, Observation]] = {}
    observations, forms, ids, values = [], [], [], []
    for row in batch:
        if (template := row.template) is None:
            fields = row.observation
            is_compact = row.derived_id and row.time is not None and "text" not in fields
            ids.append(fields.pop("id") if is_compact else "")
            forms.append(-1)
            observations.append(Observation.model_validate(fields))
            continue
        if id(template) not in templates:
            templates[id(template)] = len(templates), Observation.model_validate(template.observation)
        forms.append(templates[id(template)][0])
        ids.append(row.id)
        values += row.values
    return LogRows.model_construct(
        templates=[observation for _, observation in templates.values()],
        observations=observations,
        forms=forms,
        times=[(id_ and row.time) or 0 for row, id_ in zip(batch, ids, strict=True)],
        values=values,
        ids=ids,
        namings=[row.naming for row in batch],
    )


def _observations(batch: list[Spooled]) -> list[Observation]:
    return [Observation.model_validate(row.observation) for row in batch]


def _applied(send: Send, batch: list[Spooled]) -> Applied:
    return send(APPLIED, Resend(observations=_observations(batch)))
