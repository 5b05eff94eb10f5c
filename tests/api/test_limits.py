import json

from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import RateLimited
from graphmem_api.limits import RateLimit, nests_deeper

tricky_text = st.text('[]{}"\\é', max_size=6)
documents = st.recursive(
    tricky_text, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tricky_text, inner, max_size=3)
)


def depth(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(documents, st.integers(0, 4))
def test_nesting_is_that_of_the_parsed_document_whatever_its_strings_hold(document, limit):
    assert nests_deeper(json.dumps(document, ensure_ascii=False).encode(), limit) == (depth(document) > limit)


def test_nesting_is_followed_through_a_long_body():
    body = b"[[" + b"[]," * 400_000 + b"[[]]]]"
    assert nests_deeper(body, 3)
    assert not nests_deeper(body, 4)


def test_a_key_may_burst_and_then_regains_requests_at_its_rate():
    now = 0.0
    rate = RateLimit(5, clock=lambda: now)

    def allowed():
        for count in range(100):
            try:
                rate.spend("key")
            except RateLimited:
                return count
        return None

    assert allowed() == 10
    now += 1
    assert allowed() == 5
    now += 3600
    assert allowed() == 10
