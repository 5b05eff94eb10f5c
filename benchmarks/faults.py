"""The long fault run: python -m benchmarks.faults [--kills 20] [--small-disk DIR]

It starts a Neo4j of its own. Any lost, doubled or half-written observation ends it with a traceback.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from tests.service.load import Load, disposable_neo4j, kill_neo4j, kill_server
from tests.service.processes import Service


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


def fill_disk(load, disk):
    ballast = disk / "ballast"

    def fill():
        with ballast.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(65_536))
            except OSError:
                return

    try:
        load.interrupt(fill)
        print(load.writers[0].last_failure)
    finally:
        ballast.unlink()
    load.resume()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--small-disk", type=Path, help="a small file system of its own, to be filled up")
    parser.add_argument("--only", choices=["server", "neo4j"], help="what to kill, if not both")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if disk := options.small_disk:
            with tempfile.TemporaryDirectory(dir=disk) as small:
                service = Service(folder, Path(small, "full.db"))
                endure("full-disk-sqlite", service, partial(fill_disk, disk=Path(small)), 1)
        if options.only != "neo4j":
            endure("kill-server-sqlite", Service(folder, folder / "killed.db"), kill_server, options.kills)
        with disposable_neo4j() as neo4j:
            service = partial(Service, folder, neo4j.up().uri, auth=neo4j.auth)
            if options.only != "neo4j":
                endure("kill-server-neo4j", service(), kill_server, options.kills)
            if options.only != "server":
                endure("kill-neo4j", service(), partial(kill_neo4j, neo4j=neo4j), options.kills)


if __name__ == "__main__":
    main()
