"""No caller stops the rest: a real server, whose memory is watched, and which must answer throughout."""

import json
import sqlite3
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest

import graphmem
from graphmem_api.keys import KeyFile
from tests.api.processes import Service, eventually

MAX_MEMORY = 600 * 2**20
# Far longer than anything here takes, and shorter than SQLite's wait for a lock.
PATIENCE_SECONDS = 20
MEGABYTE = "x" * 1_000_000


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fair")
    keys = KeyFile(folder / "graphmem-keys.json")
    secrets = {access: keys.create(["*"], access)[1] for access in ("read", "write")}
    with Service(folder, folder / "fair.db") as service:
        service.secrets = secrets
        service.http.headers["Authorization"] = f"Bearer {secrets['write']}"
        service.http.timeout = PATIENCE_SECONDS
        yield service


@pytest.fixture
def service(running):
    """The server is killed if it passes its memory, and the test fails if /healthz ever does."""

    def watch():
        process = psutil.Process(running.process.pid)
        while not done.wait(0.02):
            if process.memory_info().rss > MAX_MEMORY:
                running.kill()

    def probe():
        with httpx.Client(timeout=PATIENCE_SECONDS) as http:
            while not done.wait(0.05):
                http.get(f"{running.url}/healthz").raise_for_status()

    if running.process.poll() is not None:
        running.start()
    done = threading.Event()
    with ThreadPoolExecutor(2) as pool:
        watchers = pool.submit(watch), pool.submit(probe)
        yield running
        done.set()
        for watcher in watchers:
            watcher.result()


@pytest.fixture
def mem(service):
    with graphmem.open(service.url, uuid.uuid4().hex, api_key=service.secrets["write"]) as mem:
        yield mem


def post(service, path, body, key=None):
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    return service.http.post(f"/v1/spaces/{path}", content=json.dumps(body), headers=headers)


def test_unjoined_patterns_are_refused_before_their_rows_fill_memory(mem):
    for number in range(8):
        mem.facts.add(f"s{number}", f"r{number}", f"o{number}")
    patterns = [(f"?s{at}", f"?r{at}", f"?o{at}") for at in range(9)]
    with pytest.raises(graphmem.InvalidInput, match=r"rows of 27 variables.*limit"):
        mem.facts.query(patterns)
    assert len(mem.facts.query(patterns, limit=100)) == 100
    assert len(mem.facts.query(patterns[:4])) == 8**4
    assert len(mem.facts.query([("?s", "?", "?")] + [("?", "?", "?")] * 15)) == 8


def test_rows_that_repeat_one_long_value_are_refused_by_their_size(service, mem):
    transition = {"agent_id": 1, "timestamp": 0, "reward": 1, "state": {"seen": MEGABYTE}}
    mem.experiences.save_experiences([transition])
    refusal = post(service, f"{mem.name}/experiences/sample", {"agent_id": 1, "n": 10_000})
    assert (refusal.status_code, refusal.json()["error"]["limit"]) == (422, "answer_bytes")
    assert "a part at a time, with n" in refusal.json()["error"]["message"]
    drawn = post(service, f"{mem.name}/experiences/sample", {"agent_id": 1, "n": 40}).json()
    assert [draw["experience"]["state"] for draw in drawn] == [transition["state"]] * 40


def test_a_join_that_repeats_one_long_name_is_refused_by_its_size(mem):
    mem.facts.add("Ana", "wrote", "😀" * 1000)
    for number in range(20):
        mem.facts.add("Ana", "counts", number)
    with pytest.raises(graphmem.InvalidInput, match="past the size limit"):
        mem.facts.query([("Ana", "wrote", "?text"), *[("Ana", "counts", f"?n{at}") for at in range(4)]])


def test_access_is_checked_before_the_body_is_looked_at(service):
    assert post(service, "lab/observations", [{"entities": [1]}], service.secrets["read"]).status_code == 403


@pytest.mark.parametrize(
    ("path", "body", "status", "said"),
    [
        ("observations", lambda: [{"entities": [1] * 1000}] * 2000, 422, "observations.0.entities.0"),
        ("notes", lambda: [{"text": "a", "vector": [None] * 8000}] * 200, 422, "notes.0.vector.0"),
        ("recall", lambda: dict.fromkeys(map(str, range(400_000)), 0), 422, "400,000 fields are unknown"),
        ("observations", lambda: [{"entities": ["a"] * 1000}] * 5000, 413, "objects, lists and strings"),
        ("observations", lambda: {"properties": {"a": [{}] * 7_000_000}}, 413, "objects, lists and strings"),
    ],
    ids=["bad entities", "bad vectors", "unknown fields", "good entities", "empty objects"],
)
def test_a_body_that_would_swell_is_refused_cheaply(service, path, body, status, said):
    refusal = post(service, f"lab/{path}", body())
    assert refusal.status_code == status and said in refusal.json()["error"]["message"]


def test_validation_stops_at_the_first_bad_item_in_process_too(local):
    looked_at = []

    class Entity(dict):
        def __init__(self):
            self["properties"] = Properties()

    class Properties:
        def tolist(self):
            looked_at.append(self)
            return "no dict"

    with pytest.raises(graphmem.InvalidInput, match=r"entities\.0"):
        local.observe(entities=[Entity() for _ in range(1000)])
    assert len(looked_at) == 1


@contextmanager
def waiting_writes(service, spaces):
    """Another program holds the file's write lock meanwhile. Afterwards, each write must succeed."""
    sent = threading.Semaphore(0)

    def write(space):
        def trace(event, _):
            if event == "http11.send_request_body.complete":
                sent.release()

        path = f"/v1/spaces/{space}/observations"
        return service.http.post(path, json={"location": "Hall"}, extensions={"trace": trace}, timeout=60)

    with ThreadPoolExecutor(len(spaces)) as pool:
        with closing(sqlite3.connect(service.store)) as other:
            other.execute("BEGIN IMMEDIATE")
            writes = [pool.submit(write, space) for space in spaces]
            assert all(sent.acquire(timeout=PATIENCE_SECONDS) for _ in spaces)
            yield
        assert {write.result().status_code for write in writes} == {200}


def test_writes_that_wait_on_one_space_stop_no_other(service, mem):
    mem.remember("Ana prefers tea")
    with waiting_writes(service, ["stuck"] * 60):
        for _ in range(10):
            assert post(service, f"{mem.name}/recall", {"text": "tea"}).json()["notes"]
        assert service.status("/readyz") == 200
    assert service.http.get("/v1/spaces/stuck/frame").json()["step_count"] == 60


def test_a_server_whose_writers_all_wait_is_not_ready_but_still_reads(service):
    with waiting_writes(service, [f"stuck-{number}" for number in range(60)]):
        assert any(service.status("/readyz") == 503 for _ in range(100))
        assert service.status("/v1/spaces/lab/stats") == 200
    assert eventually(lambda: service.status("/readyz") == 200)


def test_wrong_keys_are_throttled_and_right_ones_from_the_same_address_are_not(service):
    answers = (post(service, "lab/recall", {}, f"guess-{number}") for number in range(1000))
    assert next(answers).status_code == 401
    assert any(answer.status_code == 429 and "key is wrong" in answer.text for answer in answers)
    assert post(service, "lab/recall", {"text": "tea"}, service.secrets["read"]).status_code == 200
