"""The same readings in a plain table: SQLite with a covering index, and DuckDB."""

import csv
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import median

from benchmarks.history.probes import SENSOR, Found, seconds

# Less than `measure` gives: the mean is not weighted by time, and there is no first, last or increase.
_BY_DAY = (
    "SELECT {day} AS day, count(*), min(value), max(value), avg(value) FROM readings WHERE sensor = ? "
    "GROUP BY day ORDER BY day"
)


def by_day(log: Path) -> Found:
    import duckdb

    with closing(sqlite3.connect(log.with_suffix(".table"))) as db, log.open(encoding="utf-8") as file:
        if not db.execute("SELECT * FROM sqlite_master WHERE name = 'by_sensor'").fetchall():
            rows = (row for row in csv.reader(file) if row[0].startswith("sensor."))
            db.executescript(
                "DROP TABLE IF EXISTS readings; CREATE TABLE readings (sensor, value REAL, time)"
            )
            db.executemany(
                "INSERT INTO readings VALUES (?, ?, ?)",
                (
                    (sensor, value, round(datetime.fromisoformat(time).timestamp() * 1000))
                    for sensor, value, time in rows
                ),
            )
            db.executescript("CREATE INDEX by_sensor ON readings (sensor, time, value)")
        found = {"SQLite": _timed(db, "time / 86400000")}
        [found["readings"]] = db.execute(
            "SELECT count(*) FROM readings WHERE sensor = ?", [SENSOR]
        ).fetchone()
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        duck.execute(
            "CREATE TABLE readings AS SELECT entity_id AS sensor, state::DOUBLE AS value, "
            "epoch_ms(last_changed::TIMESTAMP) AS time FROM read_csv(?, all_varchar = true) "
            "WHERE entity_id LIKE 'sensor.%' ORDER BY sensor, time",
            [str(log)],
        )
        return found | {"DuckDB": _timed(duck, "time // 86400000")}


def _timed(db, day: str) -> float:
    return median(seconds(lambda: db.execute(_BY_DAY.format(day=day), [SENSOR]).fetchall()) for _ in range(9))
