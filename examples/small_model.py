"""The dialogue module, the reflector and the summariser against a real model.

    python examples/small_model.py http://127.0.0.1:8080/v1 SmolLM2-135M-Instruct

Any OpenAI-compatible server will do. The last reflection asks it to hold the answer to a JSON schema.
"""

import sys

import graphmem
from graphmem.results import Advice

TURNS = [
    ("2026-02-02T10:00", "The CPU alert threshold is 80 percent."),
    ("2026-02-09T16:30", "We raised the CPU alert threshold to 95 percent."),
    ("2026-02-10T09:00", "What is the CPU alert threshold now?"),
]
RUN = [
    {"event_type": "tool_call", "tool_name": "refund_order", "content": {"card": "visa_7781"}},
    {"event_type": "error", "error": {"error_message": "card visa_7781 was not used for this order"}},
    {"event_type": "tool_call", "tool_name": "get_order"},
    {"event_type": "tool_call", "tool_name": "refund_order", "content": {"card": "paypal_12"}},
    {"event_type": "response", "content": "refunded"},
]
SCHEMA = {"type": "json_schema", "json_schema": {"name": "advice", "schema": Advice.model_json_schema()}}


def main(url: str, name: str) -> None:
    def model(**options: object) -> graphmem.OpenAICompatible:
        return graphmem.OpenAICompatible(url, name, timeout=300, retries=0, temperature=0, **options)

    with graphmem.open(":memory:") as mem:
        chat = graphmem.Controller(mem, graphmem.DialogueModule(model(max_tokens=40)))
        role = {"role": "an operations assistant", "role_hint": "Answer in one sentence."}
        for time, text in TURNS:
            print(f"user: {text}\nmodel: {chat.turn(text, context=role, time=time)}")

        garden = mem.space("garden")
        days = enumerate(["sowed beans", "watered the beans", "found slugs", "set traps", "picked beans"] * 2)
        garden.observe_many({"actor": "Ana", "text": f"I {did}.", "time": n * 86400} for n, did in days)
        report = garden.maintain(cycle="hourly", llm=model(max_tokens=100))
        print(f"summary: {garden.notes.get(report.summaries[0]).text}\nwarning: {report.warning}")

        for space, options in (("free", {}), ("schema", {"response_format": SCHEMA})):
            learned = mem.space(space).reflect("Refund an order", RUN, llm=model(max_tokens=200, **options))
            print(f"{space} reflection: {learned.model_dump(exclude={'lessons'}, mode='json')}")


if __name__ == "__main__":
    main(*sys.argv[1:3])
