"""A chat loop with memory. Two users have a space each, and share what the agent learns.

It needs no language model: `scripted_model` stands where a chat completion call would go.
"""

import json
from typing import Any

import graphmem

Message = dict[str, Any]


def run_tool(name: str, arguments: dict[str, str]) -> str:
    if name == "get_order":
        return json.dumps({"paid_with": "paypal_12"})
    if arguments["card"] != "paypal_12":
        return f"Error: card {arguments['card']} was not used for order {arguments['order']}"
    return json.dumps({"refunded": True})


def scripted_model(prompt: list[Message]) -> Message:
    """Guesses the card, unless an error or a lesson tells it to look the order up."""
    last = prompt[-1]["content"]
    order = next(m["content"] for m in prompt if m["role"] == "user").split()[-1]
    if "refunded" in last:
        return {"role": "assistant", "content": f"Order {order} is refunded."}
    if "paid_with" in last:
        name, arguments = "refund_order", {"order": order, "card": json.loads(last)["paid_with"]}
    elif last.startswith("Error") or "call get_order" in prompt[0]["content"]:
        name, arguments = "get_order", {"order": order}
    else:
        name, arguments = "refund_order", {"order": order, "card": "visa_7781"}
    call = {"id": f"call-{len(prompt)}", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [{"type": "function", **call}]}


def serve(mem: graphmem.Memory, shared: graphmem.Memory, user: str, request: str) -> None:
    messages: list[Message] = [{"role": "user", "content": request}]
    print(f"== {user}\n{mem.context(request, messages=messages, lessons_from=shared).text}\n")
    while True:
        context = mem.context(request, messages=messages, lessons_from=shared, budget=1000)
        reply = scripted_model(context.as_messages())
        messages.append(reply)
        if not reply.get("tool_calls"):
            break
        for call in reply["tool_calls"]:
            result = run_tool(call["function"]["name"], json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            print(f"{call['function']['name']} -> {result}")
    print(f"{reply['content']}\n")
    mem.observe_many([{"actor": user, "text": request}, {"actor": "assistant", "text": reply["content"]}])
    shared.reflect(task=request, trace=messages, actor=user)


if __name__ == "__main__":
    with graphmem.open(":memory:", space="shop:lessons") as lessons:
        lessons.space("shop:bo").remember("Bo prefers short answers", memory_type="profile")
        serve(lessons.space("shop:ana"), lessons, "Ana", "Please refund order W1042")
        serve(lessons.space("shop:bo"), lessons, "Bo", "I would like a refund for order W2210")
