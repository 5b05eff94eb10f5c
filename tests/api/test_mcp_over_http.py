"""MCP at a real server's route, through the SDK's own client."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

import graphmem
from graphmem_api.keys import KeyFile
from tests.api.processes import Service

READING = {"ask", "measure", "recall", "where", "near", "timeline", "context"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
ACCEPT = {"Accept": "application/json, text/event-stream"}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    keys = KeyFile(tmp_path_factory.mktemp("keyed") / "graphmem-keys.json")
    keys.create(["first"], "read")
    return keys


@pytest.fixture(scope="module")
def service(keys):
    with Service(keys.path.parent, "keyed.db") as service:
        yield service


@asynccontextmanager
async def connected(url, space, key=None, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=120) as http,
        Client(streamable_http_client(f"{url}/v1/spaces/{space}/mcp", http_client=http), **options) as client,
    ):

        async def call(tool, fails=False, **given):
            result = await client.call_tool(tool, given)
            assert result.is_error == fails, result.content
            return result.content[0].text

        yield {tool.name for tool in (await client.list_tools()).tools}, call


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_key_decides_the_space_and_the_tools(service, keys, mode):
    writer, reader = (keys.create([f"{mode}:*"], access)[1] for access in ("write", "read"))

    async def keep(name):
        async with connected(service.url, f"{mode}:{name}", writer, mode=mode) as (tools, call):
            assert len(tools) == 12
            await call("remember", text=f"The code is {name}", id="n")

    async def talk():
        await asyncio.gather(*map(keep, ["ana", "bo", "cy"]))
        async with connected(service.url, f"{mode}:ana", reader, mode=mode) as (tools, call):
            assert tools == READING
            assert "read-only" in await call("forget", fails=True, note="n")
            assert "read-only" in await call("remember", fails=True, text="More")
            assert (await call("recall", text="code")).endswith("] The code is ana")
            assert "The code is ana" in await call("context", query="code")

    asyncio.run(talk())
    with graphmem.open(service.url, f"{mode}:bo", api_key=reader) as mem:
        assert [note.text for note in mem.notes.list_all()] == ["The code is bo"]


def test_the_servers_limits_and_checks_hold(service, keys, server_url):
    key, secret = keys.create(["home"], "write")
    headers, path = ACCEPT | {"Authorization": f"Bearer {secret}"}, "/v1/spaces/home/mcp"

    def status(**request):
        return service.http.post(
            path, headers=headers | {"Content-Type": "application/json"}, **request
        ).status_code

    assert status(json=PING) == 200
    assert [status(content=body) for body in (b"", b"{", b"[1]", b'{"params": {"name": []}}')] == [400] * 4
    assert status(content=b"[" * 100 + b"]" * 100) == 422
    assert status(content=b" " * (32 * 2**20 + 1)) == 413
    assert service.http.get(path, headers=headers).status_code == 405
    keys.revoke(key.id)
    assert status(json=PING) == 401

    for origin, expected in [(server_url, 200), ("https://elsewhere.example", 403)]:
        answer = httpx2.post(server_url + path, json=PING, headers=ACCEPT | {"Origin": origin})
        assert answer.status_code == expected


@pytest.mark.parametrize("store", ["http"], indirect=True)
def test_a_model_states_a_fact_corrects_a_note_and_asks_what_is_near(mem, store):
    things = {"Mug": [1, 1], "Kettle": [1, 2], "Sofa": [4, 5]}
    mem.observe(location="Flat", entities=[{"label": name, "position": at} for name, at in things.items()])
    mem.observe(location="Shed", entities=["Spade"])

    async def talk():
        async with connected(store, mem.name) as (_, call):
            for year, city in [(2020, "Porto"), (2024, "Faro")]:
                fact = {"subject": "Ana", "relation": "lives_in", "object": city, "since": f"{year}-01-01"}
                assert f"Ana lives_in {city}" in await call("remember", fact=fact | {"single_valued": True})
            answer = await call("ask", question="Where does Ana live?")
            assert "Faro" in answer and "Porto" not in answer
            assert "alone" in await call("remember", fails=True, fact=fact, text="And this")
            assert "a text or a fact" in await call("remember", fails=True)

            await call("remember", text="Bo drinks tea", key="drink", tags=["diet"])
            await call("remember", text="Bo drinks cofee", key="drink", tags=["diet"], id="n")
            await call("remember", text='{"Bo": "drinks nothing after six"}', id="other")
            assert (
                await call("correct", note="n", text="Bo drinks coffee")
                == "Corrected note n: Bo drinks coffee"
            )
            await call("correct", note="other", text='["Bo drinks late"]')
            assert "no note with id" in await call("correct", fails=True, note="gone", text="Hi")
            found = await call("recall", text="drinks", tags=["diet"])
            assert [line.split("] ")[1] for line in found.splitlines() if "] " in line] == [
                "Bo drinks coffee"
            ]
            assert "note n Bo drinks coffee" in await call("forget", text="coffee", dry_run=True)
            assert (await call("forget", key="drink")).startswith("Removed notes: 2")

            near = (await call("near", entity="mug")).splitlines()
            assert [line.split(",")[0] for line in near] == ["Kettle: 1.00 m away", "Sofa: 5.00 m away"]
            assert (await call("near", point=[4, 4], limit=1)).endswith("farther ones.")
            assert await call("near", point=[9, 9], radius=1) == "Nothing is near."
            assert "position of Spade is not known" in await call("near", fails=True, entity="Spade")

    asyncio.run(talk())


def test_without_the_extra_the_server_starts_and_says_what_to_install(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['mcp'] = None")
    service = Service(tmp_path, ":memory:")
    service.env["PYTHONPATH"] = f"{tmp_path}:{service.env.get('PYTHONPATH', '')}"
    with service:
        answer = service.http.post("/v1/spaces/home/mcp", json=PING, headers=ACCEPT)
    assert 'pip install ".[mcp]"' in answer.json()["error"]["message"]
