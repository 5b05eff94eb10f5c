"""What a server without keys makes of requests that are foreign, too large or malformed."""

import json
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import graphmem
from graphmem.backends.local import operations
from graphmem.core.values import MAX_BATCH, MAX_HOPS, MAX_K, MAX_TEXT
from graphmem_api.limits import MAX_BODY_BYTES
from tests.api.processes import Service, eventually

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("open"), ":memory:", "--rate-limit", 1) as service:
        yield service


def refusal(answer, status):
    assert answer.status_code == status, answer.text[:300]
    (error,) = answer.json().values()
    assert answer.json() == {"error": error | {"code": str(error["code"]), "message": str(error["message"])}}
    return error["message"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test:8000"},
        {"Host": "127.0.0.1.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(service, headers):
    answer = service.http.post("/v1/spaces/foreign/observations", json={"location": "Hall"}, headers=headers)
    assert next(iter(headers)) in refusal(answer, 403)
    assert service.http.get("/v1/spaces/foreign/frame").json() is None


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_the_servers_own_pages_are_answered_at_any_rate(service, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert {service.http.get("/v1/spaces/own/frame", headers=headers).status_code for _ in range(5)} == {200}


@pytest.mark.parametrize("declared", [True, False])
def test_a_body_past_the_limit_gets_413_whether_or_not_its_length_is_declared(service, declared):
    body = b" " * (MAX_BODY_BYTES + 1)
    answer = service.http.post("/v1/spaces/big/observations", content=body if declared else iter([body]))
    assert "32 MiB" in refusal(answer, 413)


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("observations", json.dumps([{"location": "Hall"}] * (MAX_BATCH + 1)), str(MAX_BATCH)),
        ("observations", json.dumps({"text": "x" * (MAX_TEXT + 1)}), str(MAX_TEXT)),
        ("observations", "[" * 100_000, "nesting limit of 64"),
        ("observations", '{"text": "x", "properties": {"a": ' + "[" * 40 + "]" * 40 + "}}", "32 deep"),
        ("recall", json.dumps({"location": "Hall", "k": MAX_K + 1}), str(MAX_K)),
        ("recall", json.dumps({"location": "Hall", "hops": MAX_HOPS + 1}), str(MAX_HOPS)),
    ],
    ids=["batch", "text", "nesting", "properties", "k", "hops"],
)
def test_a_limit_that_is_passed_is_named(service, path, body, named):
    assert named in refusal(service.http.post(f"/v1/spaces/big/{path}", content=body, headers=JSON), 422)


@pytest.mark.parametrize(
    "value", [r'"half \ud83d"', r'"nul \u0000"', "NaN", "-Infinity", "1e999", "9" * 5000]
)
@pytest.mark.parametrize(
    "shape",
    [
        '{"text": %s}',
        '{"location": %s}',
        '{"location": "Hall", "id": %s}',
        '{"location": "Hall", "time": %s}',
        '{"location": "Hall", "properties": {"a": [%s]}}',
        '{"location": "Hall", "properties": {%s: 1}}',
        '{"location": "Hall", %s: 1}',
        '{"entities": [{"label": "Meter", "state": %s}]}',
        '{"vector": [%s]}',
    ],
)
def test_an_awkward_value_is_stored_or_refused_with_its_whole_batch(service, shape, value):
    space = f"/v1/spaces/{uuid.uuid4().hex}"
    batch = f'[{{"location": "Hall"}}, {shape % value}]'
    answer = service.http.post(f"{space}/observations", content=batch, headers=JSON)
    frame = service.http.get(f"{space}/frame").json()
    if answer.is_success:
        assert frame["step_count"] == 2
        assert service.http.post(f"{space}/freeze").json()["step_count"] == 2
    else:
        assert refusal(answer, 422)
        assert frame is None


@pytest.mark.parametrize(
    ("verb", "path", "options", "status", "cause"),
    [
        ("GET", "/v1/spaces/home/cypher", {}, 404, "openapi.json"),
        ("PUT", "/v1/spaces/home/freeze", {}, 405, "Method"),
        ("GET", "/v1/spaces/a b/episodes", {}, 422, "space's name"),
        ("GET", "/v1/spaces/home/frame", {"headers": {"Graphmem-Timezone": "../Mars"}}, 422, "zone"),
        ("GET", "/v1/spaces/home/frame", {"headers": {"Graphmem-Settings": "[" * 2000}}, 422, "JSON object"),
        ("GET", "/v1/spaces/home/episodes?since=2026-02-02T08:00+02:00", {}, 422, "%2B"),
        ("GET", "/v1/spaces/home/episodes/none", {}, 404, "episodes/none"),
        ("POST", "/v1/spaces/home/observations", {"content": "{", "headers": JSON}, 422, "not JSON"),
        ("POST", "/v1/spaces/home/observations", {"content": b'"\xff"', "headers": JSON}, 422, "UTF-8"),
        ("POST", "/v1/spaces/home/observations", {"data": {"location": "Hall"}}, 422, "Content-Type"),
        ("POST", "/v1/spaces/home/observations", {"json": {"place": "Hall"}}, 422, "place: unknown field"),
    ],
)
def test_every_error_has_one_shape_and_names_its_cause(service, verb, path, options, status, cause):
    assert cause in refusal(service.http.request(verb, path, **options), status)


def test_a_mistaken_address_is_refused_and_makes_no_file(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = str(service.http.base_url).rstrip("/")
    with pytest.raises(graphmem.InvalidInput, match="http:// before it"):
        graphmem.open(url.removeprefix("http://"))
    with pytest.raises(graphmem.InvalidInput, match="without /v1"):
        graphmem.open(f"{url}/v1/spaces/home")
    assert list(tmp_path.iterdir()) == []


def test_a_request_has_an_id_that_finds_it_in_the_log_which_holds_no_text(service):
    answer = service.http.get("/v1/spaces/logged/episodes", params={"location": "Hideout"})
    eventually(
        lambda: f"id={answer.headers['x-request-id']} GET /v1/spaces/{{space}}/episodes" in service.log
    )
    assert "Hideout" not in service.log
    assert (
        service.http.get("/healthz", headers={"X-Request-ID": "mine-1"}).headers["x-request-id"] == "mine-1"
    )
    assert service.http.get("/healthz", headers={"X-Request-ID": "a b=c"}).headers["x-request-id"] != "a b=c"


def test_metrics_count_requests_by_route_and_name_no_space(service):
    for _ in range(3):
        service.http.get("/v1/spaces/private/lessons")
    line = 'graphmem_requests_total{method="GET",route="/v1/spaces/{space}/lessons",status="200"} 3.0'
    eventually(lambda: line in service.http.get("/metrics").text)
    assert "private" not in service.http.get("/metrics").text


def test_schemathesis_finds_no_server_error(service, tmp_path):
    for room in ("Hall", "Kitchen"):
        service.http.post(
            "/v1/spaces/fuzz/observations", json={"location": room, "entities": ["Mug"], "text": "Hi"}
        )
    # Random values of these would have nearly every request refused before it reached its operation.
    pinned = {"path.space": "fuzz", "header.Graphmem-Settings": "{}", "header.Graphmem-Timezone": "UTC"}
    lines = [f'"{name}" = "{value}"' for name, value in pinned.items()]
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    options = (
        "--checks not_a_server_error --phases fuzzing --max-examples 5 --seed 1 --suppress-health-check all"
    )
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{service.url}/openapi.json",
        *options.split(),
        # Its answer never ends.
        "--exclude-operation-id=watch",
    ]
    fuzzed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert fuzzed.returncode == 0, fuzzed.stdout[-5000:] + fuzzed.stderr[-2000:]
    assert service.log.count("space=fuzz") > 100
    assert "status=500" not in service.log


@pytest.mark.parametrize("id_", ["vectors", "unembedded", "vectors/1"])
def test_no_route_hides_an_id(service, id_):
    notes = "/v1/spaces/ids/notes"
    service.http.post(notes, json={"id": id_, "text": "Hello"}).raise_for_status()
    assert service.http.get(f"{notes}/{id_}").json()["note_id"] == id_


def test_the_manual_lists_every_route():
    manual = (Path(__file__).parents[2] / "docs" / "http.md").read_text()
    assert [op.path for op in operations() if f"`{op.path}`" not in manual] == []
