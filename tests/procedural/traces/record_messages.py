"""Builds one run from the real types of SDKs that the tests don't install, and keeps it in `messages.json`.

    pip install anthropic botocore llama-index-core ollama pydantic-ai-slim
    python -m tests.procedural.traces.record_messages

It first checks that the objects teach what their dumps do.
"""

import json
import os
from pathlib import Path

RECORDED = Path(__file__).with_name("messages.json")
TASK, ERROR, SORRY = "Book a hotel", "nights must be positive", "That did not work."


def anthropic():
    from anthropic.types.beta import BetaMessage

    def said(*blocks):
        usage = {"input_tokens": 1, "output_tokens": 1}
        return BetaMessage(id="m", type="message", role="assistant", model="any", usage=usage, content=blocks)

    def server(name, result, **given):
        return (
            {"type": "server_tool_use", "id": name, "name": name, "input": given},
            {"type": f"{name}_tool_result", "tool_use_id": name, "content": result},
        )

    def mcp(name, text, is_error, **given):
        return (
            {"type": "mcp_tool_use", "id": name, "name": name, "server_name": "travel", "input": given},
            {
                "type": "mcp_tool_result",
                "tool_use_id": name,
                "is_error": is_error,
                "content": [text_of(text)],
            },
        )

    def text_of(text):
        return {"type": "text", "text": text}

    asked = {"role": "user", "content": TASK}
    page = {
        "type": "web_search_result",
        "title": "sunny",
        "url": "example.org",
        "encrypted_content": "CIPHER",
    }
    found = server("web_search", [page], query="weather")
    yield "anthropic", [asked, said(*found, *mcp("book", ERROR, True, nights=0), text_of(SORRY))]
    refused = server(
        "web_search", {"type": "web_search_tool_result_error", "error_code": "max_uses_exceeded"}
    )
    ran = {
        "type": "bash_code_execution_result",
        "content": [],
        "return_code": 2,
        "stdout": "",
        "stderr": "no input",
    }
    yield "anthropic server", [asked, said(*refused, *server("bash_code_execution", ran, command="make all"))]


def bedrock():
    from botocore.session import Session
    from botocore.validate import validate_parameters

    uses = [
        {"toolUseId": "a", "name": "book", "input": {"nights": 0}},
        {"toolUseId": "b", "name": "weather", "input": {}},
    ]
    results = [
        {"toolUseId": "b", "content": [{"json": {"sky": "sunny"}}], "status": "success"},
        {"toolUseId": "a", "content": [{"text": ERROR}], "status": "error"},
    ]
    thought = {"reasoningContent": {"reasoningText": {"text": "Both at once."}}}
    messages = [
        {
            "role": "user",
            "content": [{"text": TASK}, {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}],
        },
        {"role": "assistant", "content": [thought, *({"toolUse": use} for use in uses)]},
        {
            "role": "user",
            "content": [*({"toolResult": r} for r in results), {"cachePoint": {"type": "default"}}],
        },
        {"role": "assistant", "content": [{"text": SORRY}]},
    ]
    shape = Session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape
    validate_parameters({"modelId": "any", "messages": messages}, shape)
    yield "bedrock", messages


def ollama():
    from ollama import Message

    calls = [{"function": {"name": n, "arguments": a}} for n, a in (("book", {"nights": 0}), ("weather", {}))]
    yield (
        "ollama",
        [
            Message(role="user", content=TASK),
            Message(role="assistant", thinking="Both at once.", tool_calls=calls),
            Message(role="tool", tool_name="book", content=f"Error: {ERROR}"),
            Message(role="tool", tool_name="weather", content="sunny"),
            Message(role="assistant", content=SORRY),
        ],
    )


def llama_index():
    from llama_index.core.base.llms.types import ChatMessage, ThinkingBlock, ToolCallBlock

    book = ToolCallBlock(tool_call_id="a", tool_name="book", tool_kwargs={"nights": 0})
    calls = [
        {"id": i, "type": "function", "function": {"name": n, "arguments": "{}"}}
        for i, n in (("a", "book"), ("b", "weather"))
    ]
    yield (
        "llama_index",
        [
            ChatMessage(role="user", content=TASK),
            ChatMessage(
                role="assistant",
                blocks=[ThinkingBlock(content="Both."), book],
                additional_kwargs={"tool_calls": calls},
            ),
            ChatMessage(role="tool", content=f"Error: {ERROR}", additional_kwargs={"tool_call_id": "a"}),
            ChatMessage(role="tool", content="sunny", additional_kwargs={"tool_call_id": "b"}),
            ChatMessage(role="chatbot", content=SORRY),
        ],
    )


def pydantic_ai():
    """A real agent's run, with a scripted model."""
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def book(nights: int) -> str:
        raise ModelRetry(ERROR)

    def weather() -> list[dict[str, str]]:
        return [{"type": "sunny"}]

    for name, nights in (("pydantic_ai", 0), ("pydantic_ai invalid", "many")):
        calls = [ToolCallPart("book", {"nights": nights}, "a"), ToolCallPart("weather", "{}", "b")]
        turns = [[ThinkingPart("Both at once."), *calls], [TextPart(SORRY)]]
        model = FunctionModel(lambda *_, turns=turns: ModelResponse(turns.pop(0)))
        yield (
            name,
            Agent(model, tools=[book, weather], system_prompt="Be brief.").run_sync(TASK).all_messages(),
        )


def main():
    os.environ.update(OTEL_SDK_DISABLED="true", DO_NOT_TRACK="1")
    from pydantic_core import to_jsonable_python

    import graphmem

    def taught(messages):
        with graphmem.open(":memory:") as mem:
            return [lesson.text for lesson in mem.reflect(TASK, messages).lessons], mem.context(
                messages=messages
            ).text

    dumps = {}
    for build in (anthropic, bedrock, ollama, llama_index, pydantic_ai):
        for name, messages in build():
            dumps[name] = to_jsonable_python(messages, bytes_mode="base64")
            assert taught(messages) == taught(dumps[name]), name
    RECORDED.write_text(
        "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in dumps.items()) + "\n}\n"
    )


if __name__ == "__main__":
    main()
