"""Made-up runs and models for the tests."""

import json


def call(tool, result, **arguments):
    """A tool call and its result, as OpenAI-style messages."""
    asked = {"id": "c1", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    content = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "content": None, "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": "c1", "content": content},
    ]


def refund_run(order="#W1042", card="visa_7781"):
    return [
        {"role": "user", "content": f"Please refund order {order}."},
        *call(
            "refund_order", f"Error: card {card} was not used for order {order}", order_id=order, card=card
        ),
        *call("get_order", {"paid_with": "paypal_12"}, order_id=order),
        *call("refund_order", {"refunded": True}, order_id=order, card="paypal_12"),
    ]


ADVICE = {
    "reflection_text": "The refund went to a card that had not paid.",
    "strategy_text": "Read the order before choosing where to refund.",
    "importance": 0.8,
    "confidence": 0.9,
    "tags": ["refunds"],
}


class Scripted:
    """A model that gives one answer, or raises it, and keeps its prompts."""

    def __init__(self, answer="Noted."):
        self.answer, self.prompts = answer, []

    def generate(self, prompt):
        self.prompts.append(prompt)
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer if isinstance(self.answer, str) else json.dumps(self.answer)
