"""When an extractor runs, and what happens when it fails."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import graphmem
from tests.semantic.extraction.fakes import Spelt
from tests.serving import serving


def test_older_notes_are_read_once_with_progress(open_space, cli):
    plain = open_space()
    plain.remember_many({"text": f"Bo likes Tune{at}."} for at in range(300))
    with pytest.raises(graphmem.InvalidInput, match="no extractor"):
        plain.extract()
    mem, pages = open_space(plain.name, extractor=Spelt()), []

    def interrupt(count):
        pages.append(count)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mem.extract(progress=interrupt)
    assert pages == [256]
    assert cli(mem, "extract", "--extractor", "tests.semantic.extraction.fakes:Spelt") == {
        "notes": 44,
        "facts": 44,
    }
    assert (mem.extract().notes, len(mem.facts.match("Bo"))) == (0, 300)


def test_a_failure_stores_the_note_tells_the_caller_and_holds_up_no_other(open_space):
    mem = open_space(extractor=Spelt())
    with pytest.warns(UserWarning, match="awaits `extract`.*it went boom"):
        mem.remember_many(
            [{"text": "Bo likes Jazz."}, {"id": "bad", "text": "Bo likes boom."}, {"text": "Bo likes Folk."}]
        )
    assert [fact.object for fact in mem.facts.match("Bo")] == ["Jazz", "Folk"]
    with pytest.raises(graphmem.ModelError, match="failed on 1 notes"):
        mem.extract()

    class Deaf:
        def extract(self, texts):
            return [{} for _ in texts]

    assert open_space(mem.name, extractor=Deaf()).extract().notes == 1


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ([], "fewer results"),
        (
            [{"facts": [{"subject": "Bo", "relation": "is", "object": "x", "start": 0, "end": 999}]}],
            "must mark a part",
        ),
        ([{"facts": ["Bo"]}], "facts"),
    ],
)
def test_a_malformed_result_is_a_failure(results, cause):
    extractor = type("Odd", (), {"extract": lambda self, texts: results})()
    with graphmem.open(":memory:", extractor=extractor) as mem, pytest.warns(UserWarning, match=cause):
        assert mem.remember("Bo is x").text


def test_the_store_is_not_locked_while_the_extractor_runs(open_space):
    class Writing(Spelt):
        def extract(self, texts):
            other.notes.correct(texts[0].note_id, text="Bo likes Folk.")
            return super().extract(texts)

    other = open_space()
    open_space(other.name, extractor=Writing()).remember("Bo likes Jazz.")
    assert other.facts.match(history=True) == []


def test_an_extractor_is_given_what_is_known_of_the_names_in_a_text():
    with graphmem.open(":memory:", extractor=(spelt := Spelt())) as mem:
        mem.facts.add("Bo", "works_at", "Acme")
        mem.facts.add("Cy", "works_at", "Globex")
        mem.observe(actor="Ana", text="I met Bo today")
    [said] = spelt.given
    assert (said.speaker, said.names, said.facts) == ("Ana", ["Ana", "Bo"], [("Bo", "works_at", "Acme")])


@pytest.mark.parametrize(("given", "cause"), [("spicy", "not 'spicy'"), ("llm", "GRAPHMEM_LLM_URL")])
def test_an_unusable_extractor_is_refused_at_once(given, cause):
    with pytest.raises(graphmem.InvalidInput, match=cause):
        graphmem.open(":memory:", extractor=given)


def test_a_servers_extractor_serves_its_clients_and_tells_them_of_failure(tmp_path, monkeypatch):
    answers = ["no idea", json.dumps({"facts": [{"subject": "I", "relation": "lives_in", "object": "Köln"}]})]

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": answers.pop(0)}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        monkeypatch.setenv("GRAPHMEM_LLM_URL", f"http://127.0.0.1:{model.server_port}/v1")
        monkeypatch.setenv("GRAPHMEM_LLM_MODEL", "scripted")
        with serving(tmp_path / "served.db", "--extractor", "llm") as url, graphmem.open(url) as mem:
            with pytest.warns(UserWarning, match="JSON object"):
                mem.observe(actor="Ana", text="I moved to Köln.")
            assert mem.extract().facts == 1
            assert mem.facts.match("Ana")[0].label == "Ana lives_in Köln"
        model.shutdown()
