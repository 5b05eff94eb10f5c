"""The delay from a commit to its watchers over HTTP, and what the watchers cost the writer.

    python -m benchmarks.watching [--watchers 200] [--seconds 3] [--rounds 4] [--batch 1]

One client writes changes of state as fast as it can, or at --rate a second, with and without watchers.
"""

import argparse
import json
import multiprocessing
import re
import selectors
import socket
import tempfile
import time
from itertools import count, islice
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any
from urllib.parse import urlsplit

import graphmem
from tests.serving import serving

STATE = re.compile(rb'"after":"s(\d+)"')


def listen(url: str, watchers: int, pipe: Any) -> None:
    """Plain sockets, since the watchers share the machine with the server. Only one in ten is timed."""
    address, selector, arrivals = urlsplit(url), selectors.DefaultSelector(), []
    request = f"GET /v1/spaces/default/watch HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n".encode()
    for number in range(watchers):
        watcher = socket.create_connection((address.hostname, address.port))
        watcher.sendall(request)
        assert b" 200 " in watcher.recv(4096)
        selector.register(watcher, selectors.EVENT_READ, number % 10 == 0)
    pipe.send(None)
    while not pipe.poll():
        for key, _ in selector.select(0.05):
            data, now = key.fileobj.recv(2**20), time.monotonic()
            arrivals += [(int(n), now) for n in STATE.findall(data)] if key.data else []
    pipe.send(arrivals)


def write(
    mem: graphmem.Memory, numbers: count, seconds: float, rate: float, batch: int
) -> tuple[float, dict[int, float]]:
    """The mean time of a write, and when each was answered."""
    done, took, end = {}, [], time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        *_, number = states = list(islice(numbers, batch))
        mem.observe_many({"entities": [{"label": "Dial", "state": f"s{state}"}]} for state in states)
        done[number] = time.monotonic()
        took.append(done[number] - began)
        time.sleep(max(1 / rate - took[-1], 0))
    return fmean(took), done


def measure(watchers: int, seconds: float, rounds: int, rate: float, batch: int) -> dict[str, float]:
    alone, watched, delays, numbers = [], [], [], count()
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder, "bench.db"), "--rate-limit", 10**6) as url,
        graphmem.open(url, settings={"debounce_seconds": 0}) as mem,
    ):
        mem.observe_many({"entities": [{"label": "Dial", "state": f"s{next(numbers)}"}]} for _ in range(300))
        for _ in range(rounds):
            alone.append(write(mem, numbers, seconds, rate, batch)[0])
            ours, theirs = multiprocessing.Pipe()
            listener = multiprocessing.Process(target=listen, args=(url, watchers, theirs), daemon=True)
            listener.start()
            ours.recv()
            took, done = write(mem, numbers, seconds, rate, batch)
            time.sleep(1)
            ours.send(None)
            delays += [at - done[number] for number, at in ours.recv() if number in done]
            watched.append(took)
            listener.join()
    return {
        "write_ms_alone": 1000 * median(alone),
        "write_ms_watched": 1000 * median(watched),
        "slowdown": median(b / a for a, b in zip(alone, watched, strict=True)) - 1,
        "delay_ms_median": 1000 * median(delays),
        "delay_ms_p99": 1000 * quantiles(delays, n=100)[-1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--watchers", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--rate", type=float, default=float("inf"))
    parser.add_argument("--batch", type=int, default=1, help="observations in one write")
    figures = measure(**vars(parser.parse_args()))
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=1))


if __name__ == "__main__":
    main()
