"""The long fault run: python -m benchmarks.faults [--kills 20] [--small-disk DIR]

It starts a Neo4j of its own. Any lost, doubled or half-written observation ends it with a traceback.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from tests.api.load import Load, disposable_neo4j, kill_neo4j, kill_server
from tests.api.processes import Service

LARGEST_SMALL_DISK = 10**9


def report(name, load, faults, started):
    load.audit()
    figures = {
        "run": name,
        "faults": faults,
        "acknowledged": load.acknowledged,
        "failed_calls": sum((writer.failures for writer in load.writers), Counter()),
        "landed_unanswered": load.landed_unanswered,
        "longest_from_fault_to_error_s": round(load.slowest_failure, 2),
        "answers_500": load.service.log.count("status=500"),
        "seconds": round(time.monotonic() - started),
    }
    print(json.dumps(figures), flush=True)


def endure(name, service, fault, times):
    started = time.monotonic()
    with service:
        load = Load(service, name)
        for number in range(1, times + 1):
            fault(load)
            print(f"{name} {number}/{times}: {load.acknowledged} acknowledged", file=sys.stderr)
        report(name, load, times, started)


def fill_disk(load, disk, neo4j=None):
    ballast = disk / "ballast"

    def fill():
        with suppress(OSError), ballast.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(65_536))

    try:
        load.interrupt(fill)
    finally:
        ballast.unlink(missing_ok=True)
    print(*{str(writer.last_failure) for writer in load.writers}, sep="\n", file=sys.stderr)
    if neo4j:  # It stops its database when it can't write the transaction log, and leaves that torn.
        neo4j.down()
        neo4j.up(repair_log=True)
    load.resume()


def kill_runs(folder, kills):
    endure("kill-server-sqlite", Service(folder, folder / "killed.db"), kill_server, kills)
    with disposable_neo4j() as neo4j:
        service = partial(Service, folder, neo4j.up().uri, auth=neo4j.auth)
        endure("kill-server-neo4j", service(), kill_server, kills)
        endure("kill-neo4j", service(), partial(kill_neo4j, neo4j=neo4j), kills)


def full_disk_runs(folder, disk):
    endure("full-disk-sqlite", Service(folder, disk / "full.db"), partial(fill_disk, disk=disk), 1)
    with disposable_neo4j(parent=disk) as neo4j:
        service = Service(folder, neo4j.up().uri, auth=neo4j.auth)
        endure("full-disk-neo4j", service, partial(fill_disk, disk=disk, neo4j=neo4j), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20, help="of each kind; 0 for none")
    parser.add_argument("--small-disk", type=Path, help="a file system of about 64 MB, which is filled up")
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > LARGEST_SMALL_DISK:
        parser.error("--small-disk would be filled up, and is over 1 GB; mount a small tmpfs for it")
    with tempfile.TemporaryDirectory() as folder:
        if options.kills:
            kill_runs(Path(folder), options.kills)
        if options.small_disk:
            with tempfile.TemporaryDirectory(dir=options.small_disk) as disk:
                full_disk_runs(Path(folder), Path(disk))


if __name__ == "__main__":
    main()
