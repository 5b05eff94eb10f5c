"""Several processes on one store."""

import json
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest

import graphmem
from tests.api.load import assert_exact_counts, observation
from tests.api.processes import Service, eventually
from tests.serving import run

CLIENTS, STEPS = 16, 12


@pytest.mark.parametrize("store", ["sqlite", "neo4j"], indirect=True)
def test_sixteen_clients_get_exact_counts_and_read_their_writes_from_either_worker(store, mem, tmp_path):
    # Each worker has a port of its own, so that a client can be sure to read from the other.
    def client(number):
        stream = f"robot{number}"
        with graphmem.open(one.url, mem.name) as first, graphmem.open(two.url, mem.name) as second:
            for step in range(STEPS):
                writer, reader = (first, second) if (number + step) % 2 else (second, first)
                sent = observation(stream, step)
                writer.observe(**sent)
                assert reader.frame(stream).end_time.timestamp() == sent["time"]
            note, word = f"secret{number}", f"zebra{number}x"
            writer.remember(f"The word is {word}", id=note)
            assert note in [found.id for found in reader.recall(word).notes]
            reader.forget(note=note)
            assert note not in [found.id for found in writer.recall(word).notes]

    with (
        Service(tmp_path, store) as one,
        Service(tmp_path, store) as two,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        list(pool.map(client, range(CLIENTS)))
        assert_exact_counts(mem, {f"robot{number}": STEPS for number in range(CLIENTS)})
        assert mem.check().problems == []

        one.http.post(f"/v1/spaces/{mem.name}/erase").raise_for_status()
        assert two.http.get(f"/v1/spaces/{mem.name}/episodes").json() == []


def test_workers_share_a_port_and_metrics_are_replaced_and_end_with_their_parent(tmp_path):
    def observe(_):
        httpx.post(
            f"{service.url}/v1/spaces/home/observations", json={"location": "Hall"}, verify=False, timeout=60
        ).raise_for_status()

    def observed_by_two():
        list(pool.map(observe, range(8)))
        return len(set(re.findall(r"pid=(\d+) id=\w+ POST", service.log))) > 1

    with Service(tmp_path, "shared.db", "--workers", 2) as service, ThreadPoolExecutor(8) as pool:
        eventually(observed_by_two)
        sent = service.http.get("/v1/spaces/home/frame").json()["step_count"]
        counted = f'observations",status="200"}} {sent}.0'
        eventually(lambda: counted in service.http.get("/metrics").text)

        lost, kept = service.workers()
        lost.kill()
        eventually(lambda: not lost.is_running() and len(service.workers()) == 2)
        assert kept in service.workers()

        service.process.kill()
        service.process.wait()
        eventually(lambda: service.status("/healthz") is None)


def test_a_stop_waits_for_the_write_that_is_under_way(tmp_path):
    body = json.dumps({"location": "Hall"}).encode()
    with Service(tmp_path, "stopped.db") as service:
        with socket.create_connection(("127.0.0.1", urlsplit(service.url).port)) as connection:
            connection.sendall(
                b"POST /v1/spaces/home/observations HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
                b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
            )
            assert b" 100 " in connection.recv(1000)
            service.process.send_signal(signal.SIGTERM)
            eventually(lambda: service.status("/healthz") is None)
            connection.sendall(body)
            assert b" 200 " in connection.recv(1000)
        assert service.process.wait() == 0
    assert not (tmp_path / "stopped.db-wal").exists()
    with graphmem.open(tmp_path / "stopped.db", "home") as mem:
        assert mem.frame().step_count == 1


def test_the_cli_reads_and_writes_a_file_that_a_server_has_open(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text(json.dumps({"time": 60, "location": "Shed", "entities": ["Spade"]}))
    where = ["--store", tmp_path / "open.db", "--space", "home"]
    with Service(tmp_path, "open.db") as service, graphmem.open(service.url, "home") as mem:
        mem.observe(time=0, location="Kitchen", entities=["Mug"])
        assert "Kitchen" in run("where", "Mug", *where).stdout
        assert run("ingest", log, *where).returncode == 0
        assert mem.where("Spade").last.location == "Shed"
