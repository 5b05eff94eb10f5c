"""Keys, and what a server without them refuses."""

import json
import re
from contextlib import closing

import pytest

import graphmem
from graphmem import Conflict, Forbidden, InvalidInput, NotFound, Unauthorized
from graphmem.backends.http import HttpBackend
from graphmem_api.keys import KeyFile
from tests.api.processes import Service, eventually
from tests.neo4j_server import free_port
from tests.serving import run


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    keys = KeyFile(tmp_path_factory.mktemp("keyed") / "graphmem-keys.json")
    keys.create(["first"], "read")
    return keys


@pytest.fixture(scope="module")
def service(keys):
    with Service(keys.path.parent, "keyed.db", "--rate-limit", 50) as service:
        yield service


@pytest.fixture(scope="module")
def routes(service):
    """The verb, a path in space acme:home, and whether it writes, of every operation."""
    return [
        (verb, path.format(space="acme:home", id="x"), "write access" in operation["description"])
        for path, verbs in service.http.get("/openapi.json").json()["paths"].items()
        for verb, operation in verbs.items()
        if path.startswith("/v1/spaces/")
    ]


def bearer(keys, spaces, access):
    return {"Authorization": f"Bearer {keys.create(spaces, access)[1]}"}


def test_no_route_answers_without_a_key_that_covers_its_space(service, keys, routes):
    assert len(routes) > 30
    for verb, path, _ in routes:
        assert service.http.request(verb, path).status_code == 401, path
        stranger = bearer(keys, ["acme", "acme:homes", "acme:home:*"], "write")
        assert service.http.request(verb, path, headers=stranger).status_code == 403, path
    assert service.status("/metrics") == 401
    assert [service.status(path) for path in ("/healthz", "/readyz", "/openapi.json")] == [200] * 3


def test_a_read_only_key_reads_and_changes_nothing(service, keys):
    writer, reader = (keys.create(["acme:*"], access)[1] for access in ("write", "read"))
    with graphmem.open(service.url, "acme:shop", api_key=writer) as mem:
        mem.observe(id="n", location="Shop", entities=["Till"], text="Opened")
    with graphmem.open(service.url, "acme:shop", api_key=reader) as mem:
        assert mem.recall("Till").nodes
        for write in (mem.freeze, mem.erase, lambda: mem.forget(note="n"), lambda: mem.observe(location="X")):
            with pytest.raises(Forbidden, match="read-only"):
                write()
        assert mem.frame().step_count == 1


def test_the_list_of_spaces_holds_only_those_that_the_key_covers(service, keys):
    everything = bearer(keys, ["*"], "write")
    for name in ("zoo:a", "zoo:b", "zoology"):
        service.http.post(f"/v1/spaces/{name}/observations", json={"location": "Gate"}, headers=everything)
    listed = service.http.get("/v1/spaces", headers=bearer(keys, ["zoo:*"], "read"))
    assert listed.json() == {"spaces": ["zoo:a", "zoo:b"]}
    assert service.status("/v1/spaces") == 401
    with closing(HttpBackend(service.url, keys.create(["zoology"], "read")[1])) as client:
        assert client.spaces() == ["zoology"]


def test_a_key_made_and_revoked_in_the_cli_takes_effect_without_a_restart(service, keys):
    made = json.loads(run("keys", "create", "--space", "lab", "--write", "--json", cwd=service.folder).stdout)
    with graphmem.open(service.url, "lab", api_key=made["key"]) as mem:
        mem.observe(location="Bench")
        assert made["id"] in run("keys", "list", "--keys", keys.path).stdout
        assert run("keys", "revoke", made["id"], cwd=service.folder).returncode == 0
        with pytest.raises(Unauthorized, match="revoked"):
            mem.frame()


def test_a_secret_is_in_neither_the_file_nor_the_log_nor_an_error(service, keys):
    key, secret = keys.create(["lab"], "read")
    answers = [
        service.http.get(f"/v1/spaces/lab/episodes?key={secret}", headers={"Authorization": header})
        for header in (f"Bearer {secret}x", f"Basic {secret}", f"Bearer {secret}")
    ]
    assert [answer.status_code for answer in answers] == [401, 401, 422]
    eventually(lambda: f"key={key.id}" in service.log)
    for text in (keys.path.read_text(), service.log, *(answer.text for answer in answers)):
        assert secret[-32:] not in text
    assert keys.path.stat().st_mode & 0o077 == 0


def test_a_key_past_its_rate_gets_429_and_other_keys_do_not(service, keys):
    busy, other = bearer(keys, ["*"], "read"), bearer(keys, ["*"], "read")
    answers = (service.http.get("/v1/none", headers=busy) for _ in range(5000))
    refusal = next(answer for answer in answers if answer.status_code == 429)
    assert "rate limit of 50 requests a second" in refusal.json()["error"]["message"]
    assert refusal.headers["retry-after"] == "1"
    assert service.http.get("/v1/spaces/lab/episodes", headers=other).status_code == 200


def test_the_first_key_closes_a_running_server_and_nothing_reopens_it(tmp_path):
    keys, path = KeyFile(tmp_path / "graphmem-keys.json"), "/v1/spaces/home/episodes"
    with Service(tmp_path, ":memory:") as service:
        assert service.status(path) == 200
        key, secret = keys.create(["home"], "read")
        assert service.status(path) == 401
        keys.revoke(key.id)
        assert service.status(path) == 401
        keys.path.write_text("{")
        assert service.http.get(path, headers={"Authorization": f"Bearer {secret}"}).status_code == 503
        keys.path.unlink()
        assert service.status(path) == 401


@pytest.mark.parametrize("pattern", ["", "a b", "*:home", "acme:**", "a/b", "x" * 129])
def test_a_key_for_what_can_be_no_space_is_refused(tmp_path, pattern):
    with pytest.raises(InvalidInput):
        KeyFile(tmp_path / "keys.json").create([pattern], "read")


def test_a_failed_revocation_makes_no_file_and_repeats_no_secret(tmp_path):
    with pytest.raises(NotFound) as caught:
        KeyFile(tmp_path / "keys.json").revoke("gm_mistyped")
    assert "gm_mistyped" not in str(caught.value)
    assert not (tmp_path / "keys.json").exists()


def test_a_keys_file_of_a_newer_format_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "keys.json"
    path.write_text('{"format": 2}')
    with pytest.raises(Conflict, match="newer"):
        KeyFile(path).create(["*"], "read")
    assert path.read_text() == '{"format": 2}'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--host", "0.0.0.0"], "loopback only"),
        (["--keys", "mistyped.json"], "no keys file"),
        (["--store", ":memory:", "--workers", "2"], "can't share"),
    ],
)
def test_serve_refuses_to_start_in_one_line(tmp_path, arguments, cause):
    refused = run("serve", "--port", free_port(), *arguments, cwd=tmp_path)
    assert refused.returncode
    assert re.fullmatch(f"graphmem: .*{cause}.*\n", refused.stderr)


def test_the_key_must_cover_each_shared_space(service, keys):
    _, writer = keys.create(["*"], "write")
    _, reader = keys.create(["ana@example.com", "team"], "read")
    for name in ("team", "board"):
        with graphmem.open(service.url, name, api_key=writer) as mem:
            mem.remember(f"The {name} meets on Friday")
    for route in ("recall", "context"):
        asked, headers = (
            {"text" if route == "recall" else "query": "Friday"},
            {"Authorization": f"Bearer {reader}"},
        )
        allowed, refused = (
            service.http.post(
                f"/v1/spaces/ana@example.com/{route}", json=asked | {"shared": names}, headers=headers
            )
            for names in (["team"], ["team", "board"])
        )
        assert "The team meets" in allowed.text and refused.status_code == 403 and "meets" not in refused.text
    with graphmem.open(service.url, "ana@example.com", api_key=reader) as mem, pytest.raises(Forbidden):
        mem.recall("Friday", shared=[mem.space("board")])
