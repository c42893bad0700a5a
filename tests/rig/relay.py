"""A TCP relay in front of one broker, which breaks the conversation on request."""

import contextlib
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

Direction = Literal["request", "reply"]
Change = Callable[[bytes], tuple[bytes, bool]]  # From a frame to what is passed on, and whether to cut after it.


class Api(IntEnum):
    PRODUCE = 0
    FETCH = 1
    LIST_OFFSETS = 2
    METADATA = 3
    SASL_HANDSHAKE = 17
    API_VERSIONS = 18
    INIT_PRODUCER_ID = 22
    END_TXN = 26
    TXN_OFFSET_COMMIT = 28
    SASL_AUTHENTICATE = 36


@dataclass(eq=False)
class Link:
    """One client's connection."""

    client: socket.socket
    broker: socket.socket
    apis: dict[bytes, int] = field(default_factory=dict)  # By correlation id.
    silent: bool = False

    def cut(self) -> None:
        for side in (self.client, self.broker):
            with contextlib.suppress(OSError):
                side.shutdown(socket.SHUT_RDWR)


@dataclass
class Fault:
    """An armed fault. Assert on `hits`, or a test may pass without ever meeting it."""

    kind: Literal["cut", "swallow", "silence", "tamper"]
    direction: Direction
    api: int | None
    times: int | None
    skip: int = 0
    limit: int = 0
    marker: bytes = b""
    change: Change | None = None
    hits: int = 0
    passed: dict[Link, int] = field(default_factory=dict)

    def apply(self, link: Link, frame: bytes) -> tuple[bytes, bool]:
        """Returns what to pass on, and whether to cut the connection after it."""
        before = self.passed.get(link, 0)
        self.passed[link] = before + len(frame)
        if self.hits == self.times or self.passed[link] <= self.limit or self.marker not in frame:
            return frame, False
        if self.skip:
            self.skip -= 1
            return frame, False
        self.hits += 1
        if self.kind == "cut":
            return frame[: self.limit - before], True
        if self.change:
            return self.change(frame)
        link.silent = True
        return b"", self.kind == "swallow"


class Relay:
    """Clients that bootstrap from `address` stay behind the relay, because the broker advertises it.

    Each fault strikes `times` times, or for ever with None. `requests` lists the (API key, version) of every request,
    and `connections` counts those ever accepted.
    """

    def __init__(self, port: int = 0) -> None:
        self._listener = socket.create_server(("127.0.0.1", port))
        self._lock = threading.Lock()
        self._links: set[Link] = set()
        self._faults: list[Fault] = []
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.requests: list[tuple[int, int]] = []
        self.connections = 0

    def cut_after(
        self, size: int, direction: Direction = "reply", *, api: Api | None = None, times: int | None = 1
    ) -> Fault:
        """Cuts a connection once `size` more bytes have gone that way on it, counting only `api` if it is given."""
        return self._arm(Fault("cut", direction, api, times, limit=size))

    def swallow_reply(self, api: Api, *, skip: int = 0, cut: bool = True, times: int | None = 1) -> Fault:
        """Loses a reply, after `skip` good ones. The connection is then cut, or else stays open and says no more."""
        return self._arm(Fault("swallow" if cut else "silence", "reply", api, times, skip=skip))

    def flip_in_fetch(self, marker: bytes, *, times: int | None = None) -> Fault:
        """Changes the first byte of `marker`, such as an uncompressed record's value, in Fetch replies."""
        flipped = bytes([marker[0] ^ 1]) + marker[1:]
        return self.tamper(lambda frame: (frame.replace(marker, flipped, 1), False), Api.FETCH, times, marker=marker)

    def tamper(
        self, change: Change, api: int, times: int | None = None, *, direction: Direction = "reply", marker: bytes = b""
    ) -> Fault:
        """Puts the frames that contain `marker` through `change`, size prefix and all. Other frames wait meanwhile."""
        return self._arm(Fault("tamper", direction, api, times, marker=marker, change=change))

    def disarm(self, fault: Fault) -> None:
        with self._lock:
            self._faults.remove(fault)

    def cut_all(self) -> None:
        """Cuts every open connection now."""
        with self._lock:
            for link in self._links:
                link.cut()

    def reset(self) -> None:
        """Disarms the faults, cuts the connections and forgets what it counted."""
        self.cut_all()
        with self._lock:
            self._faults.clear()
            self.requests.clear()
            self.connections = 0

    def forward_to(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        threading.Thread(target=self._accept, args=[(host, int(port))], daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut_all()

    def _arm(self, fault: Fault) -> Fault:
        with self._lock:
            self._faults.append(fault)
        return fault

    def _accept(self, target: tuple[str, int]) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0], target], daemon=True).start()

    def _serve(self, client: socket.socket, target: tuple[str, int]) -> None:
        with contextlib.suppress(OSError), client, socket.create_connection(target) as broker:
            link = Link(client, broker)
            with self._lock:
                self._links.add(link)
                self.connections += 1
            replies = threading.Thread(target=self._pump, args=[link, "reply", broker, client], daemon=True)
            replies.start()
            self._pump(link, "request", client, broker)
            replies.join()
            with self._lock:
                self._links.remove(link)

    def _pump(self, link: Link, direction: Direction, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for frame in frames(source):
                with self._lock:
                    data, cut = self._inspect(link, direction, frame)
                sink.sendall(data)
                if cut:
                    break
        link.cut()

    def _inspect(self, link: Link, direction: Direction, frame: bytes) -> tuple[bytes, bool]:
        if direction == "request":
            api, version = struct.unpack_from(">hh", frame, 4)
            link.apis[frame[8:12]] = api
            self.requests.append((api, version))
        elif link.silent:
            return b"", False
        else:
            api = link.apis.pop(frame[4:8])
        for fault in self._faults:
            if fault.direction == direction and fault.api in (None, api):
                frame, cut = fault.apply(link, frame)
                if cut:
                    return frame, True
        return frame, False


def frames(source: socket.socket) -> Iterator[bytes]:
    """Whole messages, each with its size prefix, until the stream ends."""
    with source.makefile("rb") as stream:
        while len(prefix := stream.read(4)) == 4:
            size = int.from_bytes(prefix, "big")
            body = stream.read(size)
            if len(body) < size:
                return
            yield prefix + body
