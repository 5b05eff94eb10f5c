"""A TCP relay in front of a server of the tests, which counts round trips and can fall silent."""

import re
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

# Bolt's messages, each as one chunk.
COMMIT, ROLLBACK = b"\x00\x02\xb0\x12\x00\x00", b"\x00\x02\xb0\x13\x00\x00"
_PATIENCE = re.compile(rb"(connection\.recv_timeout_seconds)[\x01-\x7f]")


class Relay(ThreadingTCPServer):
    """`patience` replaces the seconds for which the server tells the driver to wait for an answer."""

    daemon_threads = True

    def __init__(self, uri, patience=None):
        super().__init__(("127.0.0.1", 0), _Connection)
        parts = urlsplit(uri)
        self.target = parts.hostname, parts.port or 7687
        self.uri = f"{parts.scheme.replace('neo4j', 'bolt')}://127.0.0.1:{self.server_address[1]}"
        self.patience, self.trips = patience, 0
        self.hung = False
        self.hang_after = None
        # What clients have sent, and a pair of old and new bytes to replace in it.
        self.heard, self.rewrite = bytearray(), None
        self.drops = 0

    def drop_connections(self):
        """As a load balancer does: those that are open fall silent, and new ones work."""
        self.drops += 1

    def count(self, call):
        """A round trip begins whenever a client speaks after the server has."""
        before = self.trips
        call()
        return self.trips - before

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Connection(BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(relay.target) as server:
            last, drops = server, relay.drops
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(2**16)):
                    return
                if relay.hung or drops != relay.drops:
                    continue
                relay.trips += source is client and last is server
                last = source
                if source is server:
                    if relay.patience:
                        data = _PATIENCE.sub(lambda hint: hint[1] + bytes([relay.patience]), data)
                    client.sendall(data)
                    continue
                if relay.hang_after and relay.hang_after in data:
                    relay.hung, relay.hang_after = True, None
                relay.heard += data
                server.sendall(data.replace(*relay.rewrite) if relay.rewrite else data)
