"""A real Kafka cluster, run by scripts/kafka."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path

from .peer import CODECS
from .support import kafka_script

NEWEST_VERSION = "4.4.0"
OLD_VERSIONS = ("3.9.2", "2.8.2", "2.1.1")


@dataclass(frozen=True)
class Batch:
    """The header of a stored batch. Before magic 2 there is no count or producer, and the offset is the last one."""

    offset: int
    size: int
    magic: int
    codec: str
    control: bool = False
    producer_id: int = -1
    producer_epoch: int = -1
    sequence: int = -1
    count: int = -1


class Cluster:
    """Starts a cluster in `folder`, unless one is `running` there. Nodes count from 1.

    `options` are further arguments of `scripts/kafka start`.
    """

    def __init__(
        self, folder: Path, *options: str, version: str = NEWEST_VERSION, nodes: int = 1, running: bool = False
    ) -> None:
        self.folder = folder
        self.version = version
        start = ["start", "--version", version, "--nodes", nodes, *options]
        self.bootstrap = kafka_script(*(["address"] if running else start), "--dir", folder)
        state = json.loads((folder / "cluster.json").read_text())
        self._nodes: dict[str, dict[str, str]] = state["nodes"]
        self.java: list[str] = state["java"]  # Add a class's name to run one of the release's tools.

    @property
    def zookeeper(self) -> str:
        """Its address, for the tools of a release before 3."""
        settings = (self.folder / "node1/server.properties").read_text()
        return settings.partition("zookeeper.connect=")[2].split()[0]

    def close(self) -> None:
        kafka_script("stop", "--dir", self.folder)

    def address(self, listener: str = "PLAINTEXT", node: int = 1) -> str | None:
        """Where a listener is bound, or None without it: "IPV6" exists only where [::1] does."""
        return self._nodes[str(node)].get(listener)

    def node(self, action: str, node: int) -> None:
        """Does "kill", "stop", "start", "restart", "pause" or "resume" to a node, and waits for the effect."""
        kafka_script("node", action, node, "--dir", self.folder)

    def heal(self) -> None:
        """Brings back every node that was ended or paused."""
        kafka_script("heal", "--dir", self.folder)

    def segments(self, topic: str, partition: int = 0, node: int = 1) -> list[Path]:
        """A partition's log files on one node, oldest first."""
        return sorted((self.folder / f"node{node}/data/{topic}-{partition}").glob("*.log"))

    def batches(self, topic: str, partition: int = 0, node: int = 1) -> list[Batch]:
        """The batches in those files, as the broker stored them."""
        batches = []
        for segment in self.segments(topic, partition, node):
            data = memoryview(segment.read_bytes())
            while data:
                batches.append(read_batch(data))
                data = data[batches[-1].size :]
        return batches

    def codecs(self, topic: str, partition: int = 0, node: int = 1) -> set[str]:
        """The codecs of a partition's stored batches, transaction markers aside."""
        return {batch.codec for batch in self.batches(topic, partition, node) if not batch.control}


def read_batch(data: memoryview) -> Batch:
    offset, length, magic, old_attributes = struct.unpack_from(">qi4xbb", data)
    if magic < 2:
        return Batch(offset, length + 12, magic, CODECS[old_attributes & 7])
    attributes, *producer_and_count = struct.unpack_from(">21xh20xqhii", data)
    return Batch(offset, length + 12, magic, CODECS[attributes & 7], bool(attributes & 32), *producer_and_count)
