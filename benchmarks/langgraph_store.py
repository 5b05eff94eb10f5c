"""What `GraphmemStore` costs among 1,000 items and among 100,000, before and after a restart.

    python -m benchmarks.langgraph_store [--store bolt://…] [--items 100000] [--calls 1100]

The two sizes take turns, so that they share whatever else the machine does. A user has 100 items.
"""

import argparse
import os
import random
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean, median
from typing import Any

from langgraph.store.base import PutOp

import graphmem
from graphmem.integrations.langgraph import GraphmemStore

WORDS = [f"word{number}" for number in range(5_000)]
rng = random.Random(0)


def place(number: int) -> tuple[tuple[str, ...], str]:
    return ("users", str(number // 100)), f"item-{number}"


def value() -> dict[str, Any]:
    return {"text": " ".join(rng.choices(WORDS, k=10)), "rank": rng.randrange(10)}


CALLS: dict[str, Callable[[GraphmemStore, int], object]] = {
    "get": lambda store, n: store.get(*place(n)),
    "put, new": lambda store, n: store.put(("new",), uuid.uuid4().hex, value()),
    "put, again": lambda store, n: store.put(*place(n), value()),
    "search": lambda store, n: store.search(place(n)[0]),
    "search, query": lambda store, n: store.search(place(n)[0], query=rng.choice(WORDS)),
    "delete": lambda store, n: store.delete(*place(n)),
}


def report(stores: dict[int, GraphmemStore], calls: int) -> None:
    for name, call in CALLS.items():
        times = defaultdict(list)
        for _ in range(calls if name.startswith(("get", "put")) else 20):
            for size, store in stores.items():
                number, started = rng.randrange(size), time.perf_counter()
                call(store, number)
                times[size].append(1000 * (time.perf_counter() - started))
        figures = (f"{size:,}: median {median(ms):.2f}, mean {fmean(ms):.2f}" for size, ms in times.items())
        print(f"  {name:14}", "   ".join(figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--calls", type=int, default=1_100, help="enough for the text index to be saved once")
    options = parser.parse_args()
    os.environ["LANGSMITH_TRACING"] = "false"
    spaces = {size: f"benchmark-{uuid.uuid4().hex}" for size in (1_000, options.items)}
    with tempfile.TemporaryDirectory() as folder:
        for restarted in (False, True):
            handles = {
                n: graphmem.open(options.store or f"{folder}/{n}.db", name) for n, name in spaces.items()
            }
            stores = {size: GraphmemStore(mem) for size, mem in handles.items()}
            print("After a restart, in ms" if restarted else "Just filled, in ms")
            for size, store in stores.items():
                started = time.perf_counter()
                if restarted:
                    store.get(*place(0))
                else:
                    store.batch(PutOp(*place(number), value()) for number in range(size))
                took = 1000 * (time.perf_counter() - started)
                print(f"  {'first get' if restarted else 'filling'}, {size:,}: {took:,.0f}")
            report(stores, options.calls)
            for mem in handles.values():
                if restarted:
                    mem.erase()
                mem.close()


if __name__ == "__main__":
    main()
