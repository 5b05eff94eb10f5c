"""A write load that knows what was acknowledged, the faults to put it through, and the audit afterwards."""

import json
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from unittest.mock import patch

import psutil

import graphmem
from graphmem.core.errors import OutcomeUnknown, StoreUnavailable
from tests.api.processes import eventually
from tests.neo4j_server import launched_neo4j
from tests.serving import run

ROOMS = ("Kitchen", "Hall", "Study")
STEPS_A_VISIT = 9
BATCH_SIZES = (1, 1, 1, 5, 25)
LATEST_FAULT_SECONDS = 0.5
# A server that lives for seconds spends much of them on optimising code that it will never rerun.
SHORT_LIVED_JAVA = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms512m"


def observation(stream, number):
    room = ROOMS[number // STEPS_A_VISIT % len(ROOMS)]
    return {
        "id": f"{stream}-{number}",
        "stream": stream,
        "time": 1_770_000_000 + 40 * number,
        "location": room,
        "entities": ["Cat", {"guid": f"lamp-{room}", "label": "Lamp", "state": ("on", "off")[number % 2]}],
        "text": f"Step {number} of {stream}" if number % 5 == 0 else None,
    }


def steps_by_stream(mem, streams):
    steps = Counter({stream: frame.step_count for stream in streams if (frame := mem.frame(stream))})
    for episode in mem.episodes.list_all():
        steps[episode.stream] += episode.step_count
    return steps


def assert_exact_counts(mem, sent):
    """`sent` says how many of `observation`'s each stream has reported."""
    assert steps_by_stream(mem, sent) == Counter(sent)
    visits = Counter(
        observation(stream, number)["location"]
        for stream, count in sent.items()
        for number in range(0, count, STEPS_A_VISIT)
    )
    rooms = mem.graph.get_nodes_by_type("location")
    assert sorted((room.label, room.properties["visit_count"]) for room in rooms) == sorted(visits.items())
    (cat,) = (node for node in mem.graph.get_nodes_by_type("entity") if node.label == "Cat")
    for room in rooms:
        (typical,) = mem.graph.get_edges_between(cat.id, room.id)
        assert typical.weight == visits[room.label], f"{typical} against {visits}"


@dataclass
class Writer:
    """Writes one stream until its first failure, and later resends the batch that failed."""

    stream: str
    acknowledged: int = 0
    unanswered: int = 0
    failures: Counter = field(default_factory=Counter)

    def write(self, mem, chance, stop):
        while not stop.is_set():
            self.unanswered = self.unanswered or chance.choice(BATCH_SIZES)
            try:
                self.send(mem)
            except (StoreUnavailable, OutcomeUnknown) as error:
                self.failures[error.code] += 1
                self.last_failure = error
                return

    def send(self, mem):
        numbers = range(self.acknowledged, self.acknowledged + self.unanswered)
        result = mem.observe_many(observation(self.stream, number) for number in numbers)
        self.acknowledged, self.unanswered = numbers.stop, 0
        return result


class Load:
    """Several writers on one space of `service`."""

    def __init__(self, service, space, writers=4, seed=0):
        self.service = service
        self.mem = graphmem.open(service.url, space)
        self.writers = [Writer(f"robot{number}") for number in range(writers)]
        self.landed_unanswered = 0
        self.slowest_failure = 0
        self._chance = random.Random(seed)

    @property
    def acknowledged(self):
        return sum(writer.acknowledged for writer in self.writers)

    def interrupt(self, fault):
        """Write, call `fault` at a random moment, and return when every writer has run into it."""
        before, stop = self.acknowledged, threading.Event()
        with ThreadPoolExecutor(len(self.writers)) as pool:
            try:
                chances = [random.Random(self._chance.random()) for _ in self.writers]
                runs = [
                    pool.submit(w.write, self.mem, c, stop)
                    for w, c in zip(self.writers, chances, strict=True)
                ]
                eventually(lambda: self.acknowledged > before or any(run.done() for run in runs))
                time.sleep(self._chance.uniform(0, LATEST_FAULT_SECONDS))
                assert not [run.result() for run in runs if run.done()], "a write failed before the fault"
                fault()
                struck = time.monotonic()
                eventually(lambda: all(run.done() for run in runs))
                self.slowest_failure = max(self.slowest_failure, time.monotonic() - struck)
            finally:
                stop.set()
        for finished in runs:
            finished.result()

    def resume(self):
        """Nothing acknowledged is missing, a batch is there whole or not at all, and a resend counts once."""
        eventually(lambda: self.service.status("/readyz") == 200)
        stored = steps_by_stream(self.mem, [writer.stream for writer in self.writers])
        for writer in self.writers:
            extra = stored[writer.stream] - writer.acknowledged
            assert extra in (0, writer.unanswered), f"{writer} has {stored[writer.stream]} steps stored"
            assert not extra or isinstance(writer.last_failure, OutcomeUnknown), (
                "told that nothing was written"
            )
            assert writer.send(self.mem).duplicates == extra
            self.landed_unanswered += bool(extra)

    def audit(self):
        """The space is what the same observations make without any fault, and `graphmem check` agrees."""
        sent = {writer.stream: writer.acknowledged for writer in self.writers}
        assert_exact_counts(self.mem, sent)
        with graphmem.open(":memory:") as calm:
            for stream, count in sent.items():
                calm.observe_many(observation(stream, number) for number in range(count))
                assert _history(self.mem, stream) == _history(calm, stream)
        where = ["--store", self.service.store, "--space", self.mem.name]
        checked = run("check", "--json", *where, env=self.service.env)
        assert checked.returncode == 0, checked.stdout + checked.stderr
        assert json.loads(checked.stdout)["nodes"] > len(ROOMS)


def _history(mem, stream):
    episodes = [episode for episode in mem.episodes.list_all() if episode.stream == stream]
    return [
        (part.start_time, part.end_time, part.step_count, part.location_label, part.note_ids)
        for part in (*episodes, mem.frame(stream))
    ]


def kill_server(load):
    load.interrupt(load.service.kill)
    load.service.start()
    load.resume()


@contextmanager
def disposable_neo4j(**options):
    """A Neo4j that nothing else relies on. Its `up()` gives the current launch, always on the same ports."""
    with (
        patch.dict(os.environ, JAVA_TOOL_OPTIONS=SHORT_LIVED_JAVA),
        launched_neo4j(**options) as (neo4j, first),
    ):
        neo4j.up = partial(neo4j.up, bolt_port=first.bolt_port, browser_port=first.browser_port)
        yield neo4j


def kill_neo4j(load, neo4j):
    """The server is left running."""
    launch = neo4j.up()
    load.interrupt(launch.process().kill)
    service = load.service
    assert (service.status("/healthz"), service.status("/readyz")) == (200, 503)
    assert service.status(f"/v1/spaces/{load.mem.name}/episodes") == 503
    eventually(lambda: launch.process() is None and _is_free(launch.bolt_port))
    neo4j.up()
    load.resume()


def _is_free(port):
    return not any(c.laddr.port == port and c.status == psutil.CONN_LISTEN for c in psutil.net_connections())
