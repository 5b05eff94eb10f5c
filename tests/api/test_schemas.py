"""What other programs read: the OpenAPI document, MCP's schemas, and the manual's TypeScript."""

import asyncio
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

import graphmem
from graphmem_api.mcp import create_server


def parts(data):
    if isinstance(data, dict):
        yield data
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from parts(inner)


def assert_portable(data):
    assert [part for part in parts(data) if part.get("type") == "array" and "items" not in part] == []
    patterns = [part["pattern"] for part in parts(data) if isinstance(part.get("pattern"), str)]
    assert [pattern for pattern in patterns if not re.fullmatch(r"\^.*\$", pattern)] == []


def test_the_tools_are_short_and_portable(local):
    tools = asyncio.run(create_server(local).list_tools())
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    assert_portable(listed)
    assert len(json.dumps(listed, separators=(",", ":"), ensure_ascii=False)) < 11_000


def test_only_the_chosen_tools_are_offered(local):
    tools = asyncio.run(create_server(local, tools=["recall", "remember"]).list_tools())
    assert [tool.name for tool in tools] == ["remember", "recall"]
    with pytest.raises(graphmem.InvalidInput, match="no tool recal; choose among observe"):
        create_server(local, tools=["recal"])


def test_a_tool_shows_the_users_profile_and_no_control_character(local):
    local.facts.add("user", "allergic_to", "wal\x1b[2Jnuts\x07\u202e", since="2019-01-01")
    for tool, arguments in (("context", {"query": "Bake a cake"}), ("recall", {"text": "allergic"})):
        text = asyncio.run(create_server(local).call_tool(tool, arguments)).content[0].text
        assert "2019-01-01" in text and "nuts" in text and text.replace("\n", "").isprintable()


def test_a_generator_is_told_of_no_default_in_a_request(server_url):
    for _ in range(2):
        document = httpx.get(f"{server_url}/openapi.json").json()
    assert_portable(document)
    schemas = document["components"]["schemas"]
    assert schemas["RecallShared"]["properties"]["k"]["description"] == "By default 10."
    assert [
        part for name in ("RecallShared", "Observation") for part in parts(schemas[name]) if "default" in part
    ] == []


def test_the_manuals_typescript_runs(server_url, tmp_path):
    if not shutil.which("node") and not os.environ.get("CI"):
        pytest.skip("node is not installed")
    page = (Path(__file__).parents[2] / "docs/http.md").read_text(encoding="utf-8")
    [code] = re.findall(r"^```ts\n(.*?)^```", page, re.S | re.M)
    # Older versions of Node don't strip types themselves.
    plain = re.sub(r"^type .*\n|: (?:string|object|Found)\b", "", code, flags=re.M)
    (script := tmp_path / "call.mjs").write_text(plain.replace("http://127.0.0.1:8000", server_url))
    done = subprocess.run(["node", script], capture_output=True, text=True, timeout=60)
    assert done.stdout == "team Deploys stop on Friday\n", done.stderr
