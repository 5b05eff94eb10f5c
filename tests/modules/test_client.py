import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphmem.core.errors import InvalidInput
from graphmem.modules import DialogueModule, ModelError, OpenAICompatible, ReflectorModule


def completion(content, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    return 200, json.dumps({"choices": [choice]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        self.server.headers = self.headers
        answer = self.server.answers.pop(0)
        if answer == "hang":
            self.server.finished.wait()
        elif answer != "drop":
            self.send_response(answer[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(answer[1].encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answers, server.finished = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


def client(endpoint, *answers, **options):
    endpoint.answers += answers
    return OpenAICompatible(endpoint.url, "tiny", **options)


def test_a_prompt_is_posted_with_the_key_and_options(endpoint):
    llm = client(endpoint, completion("Hello"), api_key="k-1", temperature=0)
    assert endpoint.requests == []
    assert llm.generate("Hi") == "Hello"
    body = {"model": "tiny", "messages": [{"role": "user", "content": "Hi"}], "temperature": 0}
    assert endpoint.requests == [("/v1/chat/completions", "Bearer k-1", body)]


def test_what_is_set_for_openai_is_not_sent_to_another_endpoint(endpoint, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer made-up\nX-Gateway-Key: made-up")
    client(endpoint, completion("Hello")).generate("Hi")
    assert "made-up" not in str(endpoint.headers)


@pytest.mark.parametrize("key", ["k-1\n", "k-1é"])
def test_a_miscopied_key_is_refused_and_not_quoted(endpoint, key):
    with pytest.raises(InvalidInput, match="copy it again") as raised:
        client(endpoint, api_key=key)
    assert "k-1" not in str(raised.value)


@pytest.mark.parametrize("url", ["127.0.0.1:8080/v1", "http://", "http://127.0.0.1:port/v1"])
def test_a_malformed_url_is_bad_input(url):
    with pytest.raises(InvalidInput, match="needs a URL"):
        OpenAICompatible(url, "tiny")


@pytest.mark.parametrize("trouble", [(408, "{}"), (429, "{}"), (500, "oops"), "hang", "drop"])
def test_passing_trouble_is_retried(endpoint, trouble):
    llm = client(endpoint, trouble, completion("Hello"), timeout=2 if trouble == "hang" else 60)
    assert llm.generate("Hi") == "Hello"
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize("status", [429, 500])
def test_lasting_trouble_is_reported_after_the_last_retry(endpoint, status):
    with pytest.raises(ModelError, match=f"{status}: busy"):
        client(endpoint, *[(status, "busy")] * 3).generate("Hi")
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize(("trouble", "said"), [("hang", "timed out"), ("drop", "can't be reached")])
def test_silence_is_reported(endpoint, trouble, said):
    with pytest.raises(ModelError, match=said):
        client(endpoint, trouble, timeout=0.2 if trouble == "hang" else 60, retries=0).generate("Hi")


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (completion(None, refusal="I won't"), "refused: I won't"),
        (completion("", "content_filter"), "refused"),
        (completion("Half a", "length"), "token limit"),
        (completion(" "), "empty"),
        ((200, completion("Hello")[1][:30]), "cut off"),
        ((200, '{"choices": []}'), "not a chat completion"),
        ((401, "bad key k-1"), r"401: bad key \[key\]"),
    ],
)
def test_an_unusable_answer_is_reported_without_a_retry(endpoint, answer, said):
    with pytest.raises(ModelError, match=said):
        client(endpoint, answer, api_key="k-1").generate("Hi")
    assert len(endpoint.requests) == 1


def test_a_reflection_cut_off_inside_its_json_is_refused(endpoint):
    reflector = ReflectorModule(client(endpoint, completion('{"reflection_text": "The card wa')))
    with pytest.raises(ModelError, match="no complete JSON"):
        reflector.forward([], [], {"task": "t", "outcome": "failure", "trace": ""})


def test_a_reply_that_is_cut_off_is_kept_and_marked(endpoint):
    dialogue = DialogueModule(client(endpoint, completion("Half a", "length")))
    assert dialogue.forward([], [], {}) == {"reply": "Half a", "cut_off": True}


def test_there_is_no_model_unless_one_is_configured(endpoint, monkeypatch):
    monkeypatch.delenv("GRAPHMEM_LLM_URL", raising=False)
    monkeypatch.delenv("GRAPHMEM_LLM_MODEL", raising=False)
    assert OpenAICompatible.from_environment() is None
    monkeypatch.setenv("GRAPHMEM_LLM_URL", endpoint.url)
    with pytest.raises(InvalidInput, match="GRAPHMEM_LLM_MODEL"):
        OpenAICompatible.from_environment()
    monkeypatch.setenv("GRAPHMEM_LLM_MODEL", "tiny")
    endpoint.answers.append(completion("Hello"))
    assert OpenAICompatible.from_environment().generate("Hi") == "Hello"


@pytest.mark.parametrize(
    "content",
    [
        "<think>Is it rude?</think>\n\nHello",
        "Is it rude?</think>Hello",
        "<think>One</think>Hel<thinking>Two</thinking>lo",
        [{"type": "thinking", "thinking": [], "text": "Hm"}, {"type": "text", "text": "Hel"}, "lo"],
    ],
)
def test_only_what_the_model_says_is_its_answer(endpoint, content):
    assert client(endpoint, completion(content)).generate("Hi") == "Hello"


def test_an_answer_may_speak_of_the_tag(endpoint):
    assert client(endpoint, completion("Strip `<think>`.")).generate("Hi") == "Strip `<think>`."


@pytest.mark.parametrize("finish", ["stop", "STOP", "eos", "end_turn", None])
def test_a_normal_finish_is_a_whole_answer(endpoint, finish):
    assert client(endpoint, completion("Hello", finish)).generate("Hi") == "Hello"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, '{"error": {"message": "no credit on k-1"}}'), r"no credit on \[key\]"),
        ((200, '{"error": "overloaded", "choices": []}'), "overloaded"),
        ((200, '{"choices": [{"error": {"code": 502}, "message": {"content": "Hel"}}]}'), "502"),
        (completion("Hel", "abort"), "abort"),
        (completion("Let me look", "tool_calls"), "tool_calls"),
        (completion("<think>So far", "length"), "token limit"),
        (completion("<think>Hm</think>"), "empty"),
        (completion([{"type": "refusal", "refusal": "Not that"}]), "refused: Not that"),
    ],
)
def test_what_is_no_whole_answer_raises_with_its_cause(endpoint, answer, cause):
    with pytest.raises(ModelError, match=cause):
        DialogueModule(client(endpoint, answer, api_key="k-1")).forward([], [], {})
