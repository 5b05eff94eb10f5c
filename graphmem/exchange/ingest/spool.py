"""Disk spool: an external sort of checked observations, so that memory stays bounded."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec

from graphmem.core.times import to_datetime, to_micros
from graphmem.core.values import DERIVED_ID
from graphmem.exchange.ingest.fingerprints import digest_of
from graphmem.exchange.ingest.templates import Template

CACHE_KIB = 16 * 1024
_SCHEMA = f"""
PRAGMA cache_size = -{CACHE_KIB};
PRAGMA journal_mode = OFF;
CREATE TABLE good (
    position INTEGER PRIMARY KEY, id TEXT, derived, digest, file, line, time, form, naming, body
);
CREATE UNIQUE INDEX ids ON good (id) WHERE id IS NOT NULL;
CREATE TABLE bad (file, line, cause);
"""
_INSERT = "INSERT OR IGNORE INTO good VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_WAITING_ROWS = 2_000


class Spooled(NamedTuple):
    """A row with its id. `body` is its observation as JSON, or the values that fill in `template`."""

    file: str
    line: int
    id: str
    derived_id: bool
    time: int | None
    template: Template | None
    naming: int
    body: bytes

    @property
    def values(self) -> list[float]:
        return _decode_values(self.body)

    @property
    def observation(self) -> dict[str, Any]:
        if self.template is None or self.time is None:
            return {"id": self.id, **json.loads(self.body)}
        return {"id": self.id} | self.template.filled(to_datetime(self.time), self.values)


_encode_values, _decode_values = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(list[float]).decode


class Rejected(NamedTuple):
    file: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.cause}"


@dataclass
class _File:
    name: str
    by_time: bool = True
    rises: bool = False
    falls: bool = False
    last_time: int | None = None
    trail: bytes = b""


class Spool:
    """Gives each observation an id that a later reading of the same row gives again, and sorts by time."""

    def __init__(self) -> None:
        # SQLite removes a database without a name however the process ends.
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._files: list[_File] = []
        self._templates: list[Template] = []
        self._waiting: list[tuple[Any, ...]] = []
        self.repeats = 0
        # The files whose states are all to be believed, however fast they follow each other.
        self.settled: set[str] = set()
        # Whether its rows come from a source that is being followed.
        self.live = False

    def close(self) -> None:
        self._db.close()

    def begin(self, name: str) -> None:
        self._files.append(_File(name))

    def keep_order(self) -> None:
        """Leave the current file's rows as they came."""
        self._files[-1].by_time = False

    def add_template(self, template: Template) -> int:
        """Returns the `form` by which readings refer to it."""
        self._templates.append(template)
        return len(self._templates) - 1

    def add_readings(self, line: int, time: datetime, form: int, values: list[float]) -> None:
        template = self._templates[form]
        digest, micros, body = template.digest(time, values), to_micros(time, UTC), _encode_values(values)
        self._follow(micros, digest)
        self._wait((None, 1, digest, len(self._files) - 1, line, micros, form, template.naming, body))

    def add(
        self, line: int, time: datetime | None, digest: bytes, observation: dict[str, Any], naming: int = 0
    ) -> None:
        """`naming` is a checksum of the names that the row was given after its digest was taken."""
        micros, key = None if time is None else to_micros(time, UTC), observation.get("id")
        derived = key is None
        self._follow(micros, digest if derived else None)
        if derived and time is None:
            # A row without a time could equal one of any other file, so all that came before it counts too.
            key = DERIVED_ID + self._files[-1].trail.hex()
        row = (
            key,
            derived,
            digest,
            len(self._files) - 1,
            line,
            micros,
            -1,
            naming,
            json.dumps(observation).encode(),
        )
        if key is None:
            self._wait(row)
            return
        self._flush()
        if self._db.execute(_INSERT, row).rowcount:
            return
        first, file, at = self._db.execute(
            "SELECT digest, file, line FROM good WHERE id = ?", [key]
        ).fetchone()
        if first == digest:
            self.repeats += 1
        else:
            self.reject(
                line,
                f"the id {key!r} was used for other content in {self._files[file].name}, line {at}. "
                "If it names a sensor, add --map entities=id; to do without it, --map ignore=id",
            )

    def _wait(self, row: tuple[Any, ...]) -> None:
        self._waiting.append(row)
        if len(self._waiting) >= _WAITING_ROWS:
            self._flush()

    def _flush(self) -> None:
        self._db.executemany(_INSERT, self._waiting)
        self._waiting.clear()

    def finish(self) -> None:
        """Numbers each file's equal rows, so that all count, and drops those that an earlier file has."""
        self._flush()
        self._db.executescript("""
            CREATE TABLE twins AS
                SELECT digest FROM good WHERE id IS NULL GROUP BY digest HAVING count(*) > 1;
            CREATE TABLE copies (position INTEGER PRIMARY KEY, digest, file, copy);
            INSERT INTO copies
                SELECT position, digest, file, row_number() OVER (PARTITION BY digest, file ORDER BY position)
                FROM good WHERE EXISTS (SELECT * FROM twins) AND id IS NULL AND digest IN twins;
        """)
        self.repeats += self._db.execute(
            "DELETE FROM good WHERE position IN "
            "(SELECT position FROM copies EXCEPT SELECT min(position) FROM copies GROUP BY digest, copy)"
        ).rowcount
        self._db.execute(
            "UPDATE good SET id = ? || lower(hex(good.digest)) || '-' || copy FROM copies "
            "WHERE copies.position = good.position AND copy > 1",
            [DERIVED_ID],
        )

    def reject(self, line: int, cause: str, file: str | None = None) -> None:
        """Note a bad row of the named file, or of the current one."""
        at = [each.name for each in self._files].index(file) if file else len(self._files) - 1
        printable = cause.encode("utf-8", "backslashreplace").decode()
        self._db.execute("INSERT INTO bad VALUES (?, ?, ?)", (at, line, printable))

    def withdraw(self, key: str, cause: str) -> None:
        """Turn the observation with this id into a bad row."""
        self._db.execute("INSERT INTO bad SELECT file, line, ? FROM good WHERE id = ?", (cause, key))
        self._db.execute("DELETE FROM good WHERE id = ?", [key])

    def drop_known(self, rows: Iterable[Spooled]) -> int:
        """Count the observations from these rows' lines as repeats, and return how many they are."""
        files = {each.name: at for at, each in reversed(list(enumerate(self._files)))}
        self._db.execute("CREATE TABLE known (file, line, PRIMARY KEY (file, line)) WITHOUT ROWID")
        self._db.executemany(
            "INSERT OR IGNORE INTO known VALUES (?, ?)", ((files[row.file], row.line) for row in rows)
        )
        dropped = self._db.execute("DELETE FROM good WHERE (file, line) IN known").rowcount
        self.repeats += dropped
        return dropped

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM good").fetchone()[0])

    def count_rejected(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM bad").fetchone()[0])

    def span(self) -> tuple[float | None, float | None]:
        first, last = self._db.execute("SELECT min(time) / 1e6, max(time) / 1e6 FROM good").fetchone()
        return first, last

    def rejected(self) -> Iterator[Rejected]:
        for file, line, cause in self._db.execute("SELECT * FROM bad ORDER BY file, line, rowid"):
            yield Rejected(self._files[file].name, line, cause)

    def observations(self, *, given_ids_only: bool = False) -> Iterator[Spooled]:
        """Logs merge by time. A file that keeps its order puts all the files one after another."""
        timed = ", ".join(str(at) for at, file in enumerate(self._files) if file.by_time)
        newest_first = ", ".join(
            str(at) for at, file in enumerate(self._files) if file.by_time and file.falls and not file.rises
        )
        order = (
            "time" if all(file.by_time for file in self._files) else f"file, iif(file IN ({timed}), time, 0)"
        )
        rows = self._db.execute(
            f"SELECT file, line, coalesce(id, ?2 || lower(hex(digest))), derived, time, form, naming, body "
            f"FROM good WHERE NOT (derived AND ?1) "
            f"ORDER BY {order}, file, iif(file IN ({newest_first}), -position, position)",
            [given_ids_only, DERIVED_ID],
        )
        names, templates = [file.name for file in self._files], [*self._templates, None]
        for file, line, key, derived, time, form, naming, body in rows:
            yield Spooled(names[file], line, key, derived, time, templates[form], naming, body)

    def _follow(self, time: int | None, digest: bytes | None) -> None:
        """`digest` is that of a row without an id of its own."""
        file = self._files[-1]
        if digest is not None:
            file.trail = digest_of(file.trail + digest)
        if time is None:
            file.by_time = False
        elif file.last_time is not None:
            file.rises |= time > file.last_time
            file.falls |= time < file.last_time
        file.last_time = time
