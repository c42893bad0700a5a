"""What the Java client and librdkafka have in common, so that one test can run against each."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Literal

from .record import Record
from .support import unique_name, wait_until

CODECS = ("none", "gzip", "snappy", "lz4", "zstd")  # In the order of their numbers on the wire.

Isolation = Literal["read_uncommitted", "read_committed"]
Settings = Mapping[str, object]


class PeerError(Exception):
    """The other client reported a failure."""


class Peer(ABC):
    """Another Kafka client, pointed at one cluster. Both place keys by murmur2."""

    def __init__(self, bootstrap: str) -> None:
        self.bootstrap = bootstrap
        self._open: dict[str, list[tuple[str, list[Record]]]] = {}

    def produce(
        self,
        topic: str,
        records: Iterable[Record],
        *,
        codec: str = "none",
        idempotent: bool = True,
        transaction: Literal["commit", "abort", "open"] | None = None,
        settings: Settings | None = None,
    ) -> list[Record]:
        """Writes the records with a new producer, and returns them with topic, partition, offset and timestamp.

        With `transaction` they form one transaction; `end_transaction` ends one that was left "open". `settings`
        go to the producer. librdkafka leaves a batch uncompressed unless the codec makes it smaller.
        """
        config: dict[str, object] = {"compression.type": codec, "enable.idempotence": idempotent, "linger.ms": 50}
        if transaction:
            config |= {"transactional.id": unique_name("txn"), "transaction.timeout.ms": 600_000}
        config |= settings or {}
        written = self._send(topic, list(records), config)
        if transaction:
            self._open.setdefault(topic, []).append((str(config["transactional.id"]), written))
            if transaction != "open":
                self.end_transaction(topic, transaction)
        return written

    def end_transaction(self, topic: str, outcome: Literal["commit", "abort"]) -> None:
        """Ends this peer's newest open transaction on `topic`, and waits until its markers are in the log."""
        name, written = self._open[topic].pop()
        touched = {record.partition for record in written}
        before = {partition: end for partition, end in self.offsets(topic).items() if partition in touched}
        self._end(name, outcome == "commit")

        def marked() -> bool:
            ends = self.offsets(topic)
            return all(ends[partition] > end for partition, end in before.items())

        wait_until(marked, "the transaction's markers")

    @abstractmethod
    def consume(self, topic: str, isolation: Isolation = "read_uncommitted") -> list[Record]:
        """Every record up to the topic's present end, sorted by partition and offset. CRCs are checked."""

    @abstractmethod
    def offsets(
        self, topic: str, at: Literal["earliest", "latest"] = "latest", isolation: Isolation = "read_uncommitted"
    ) -> dict[int, int]:
        """Each partition's first or end offset."""

    @abstractmethod
    def _send(self, topic: str, records: list[Record], config: Settings) -> list[Record]:
        """Delivers the records. A transactional producer stays open, under its transactional id, for `_end`."""

    @abstractmethod
    def _end(self, transactional_id: str, commit: bool) -> None: ...
