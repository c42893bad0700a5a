"""The Java client as a peer, and as the tests' administrator. Peer.java is the other half."""

import base64
import contextlib
import hashlib
import json
import subprocess
import tempfile
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from .peer import Isolation, Peer, PeerError, Settings
from .record import Record, by_offset
from .support import CACHE, kafka_script, unique_name, wait_until


def compile_java(*sources: Path, version: str = "4.4.0") -> list[str]:
    """Compiles against a Kafka release, into the cache. Returns a `java` command that lacks only the class name."""
    classpath = kafka_script("classpath", "--version", version)
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    classes = CACHE / f"classes-{version}-{digest}"
    if not classes.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            fresh = Path(work, "classes")
            subprocess.run(["javac", "-proc:none", "-cp", classpath, "-d", fresh, *sources], check=True)
            with contextlib.suppress(OSError):  # Another run got there first.
                fresh.rename(classes)
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
    return ["java", *options, "-cp", f"{classpath}:{classes}"]


class JavaProcess:
    """The one JVM behind every `Java` peer. It answers each line of JSON with another."""

    def __init__(self) -> None:
        command = [*compile_java(*(Path(__file__).with_name(name) for name in ("Peer.java", "Audit.java"))), "Peer"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._turn = threading.Lock()
        self._calls = 0

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def call(self, **request: object) -> Any:
        with self._turn:
            return self._exchange(request)

    def _exchange(self, request: dict[str, object]) -> Any:
        assert self._process.stdin and self._process.stdout
        self._calls += 1
        line = json.dumps(request | {"id": self._calls}, default=lambda data: base64.b64encode(data).decode())
        self._process.stdin.write(line.encode() + b"\n")
        self._process.stdin.flush()
        for answer in map(json.loads, self._process.stdout):
            if answer["id"] != self._calls:
                continue  # Meant for a test that timed out.
            if "error" in answer:
                raise PeerError(answer["error"])
            return answer["result"]
        raise PeerError("the Java peer has exited")


class Java(Peer):
    """The Java client. A call that changes a topic returns once the change can be seen."""

    def __init__(self, process: JavaProcess, bootstrap: str, properties: Path | None = None) -> None:
        super().__init__(bootstrap)
        self._process = process
        self._properties = str(properties) if properties else None

    def using(self, properties: Path) -> "Java":
        """A peer that produces, consumes and logs in as that file says, bootstrap.servers included."""
        return Java(self._process, self.bootstrap, properties)

    def set_system_property(self, name: str, value: object) -> None:
        """For the whole JVM."""
        self._call("setProperty", name=name, value=str(value))

    def allow(self, user: str, resource: str, name: str, *operations: str) -> None:
        """Adds ACLs, as in `allow("guest", "TOPIC", topic, "READ")`. The CLUSTER is named "kafka-cluster"."""
        self._call("allow", user=user, resource=resource, name=name, operations=operations)

    def add_scram_user(self, user: str, password: str, mechanism: str) -> None:
        """The broker learns of it a moment later: see `await_login`."""
        self._call("addScramUser", user=user, password=password, mechanism=mechanism)

    def create_delegation_token(self) -> tuple[str, str]:
        """After `using`: the id and HMAC of a new token for that file's user."""
        token_id, hmac = self._call("createToken")
        return token_id, hmac

    def await_login(self) -> None:
        """After `using`: waits until the broker accepts that file's login."""

        def accepted() -> bool:
            with contextlib.suppress(PeerError):
                return bool(self._call("login"))
            return False

        wait_until(accepted, f"a login with {self._properties}")

    def create_topic(
        self, name: str | None = None, *, partitions: int = 1, replicas: int = 1, configs: Settings | None = None
    ) -> str:
        """Returns the topic's name, which is unique unless given."""
        name = name or unique_name()

        def created() -> bool:
            try:
                self._call("createTopic", topic=name, partitions=partitions, replicas=replicas, settings=configs or {})
            except PeerError as error:
                if "TopicExists" not in str(error) or name in self.topics():
                    raise
                return False  # ZooKeeper holds on to a deleted topic's name for a while.
            return True

        wait_until(created, f"the name {name} to be free")
        self._await_partitions(name, partitions)
        return name

    def delete_topic(self, topic: str) -> None:
        self._call("deleteTopic", topic=topic)
        wait_until(lambda: topic not in self.topics(), f"{topic} to go")

    def add_partitions(self, topic: str, total: int) -> None:
        self._call("addPartitions", topic=topic, partitions=total)
        self._await_partitions(topic, total)

    def delete_records(self, topic: str, partition: int, before: int) -> None:
        """Moves the partition's log start to `before`."""
        self._call("deleteRecords", topic=topic, partition=partition, offset=before)

    def topics(self) -> set[str]:
        return set(self._call("topics"))

    def leaders(self, topic: str) -> dict[int, int]:
        """Each partition's leading node, or -1."""
        return dict(self._call("leaders", topic=topic))

    def in_sync(self, topic: str) -> list[int]:
        """How many replicas of each partition are in sync."""
        return list(self._call("inSync", topic=topic))

    def reassign(self, topic: str, partition: int, nodes: list[int]) -> None:
        """Moves the partition's replicas to these nodes, and waits until all are in sync."""
        self._call("reassign", topic=topic, partition=partition, nodes=nodes)

    def transaction(self, transactional_id: str) -> tuple[str, int]:
        """The coordinator's word for the latest transaction's state, such as "Ongoing", and its start in ms or -1."""
        state, began = self._call("transaction", transaction=transactional_id)
        return state, began

    def audit(
        self, topic: str, count: int, *outputs: Path, isolation: Isolation = "read_committed"
    ) -> dict[str, list[str]]:
        """Examples by kind of fault, and so {} if the topic holds `numbered(count)` once and in order per partition.

        Each of `outputs`, a file or a folder of JSON rows, must hold just the same. No record leaves the JVM.
        """
        return dict(self._call("audit", topic=topic, count=count, outputs=list(map(str, outputs)), isolation=isolation))

    def limit_rate(self, client_id: str, bytes_per_second: int) -> None:
        """Sets that client's quota, for writing and for reading."""
        self._call("limitRate", client=client_id, rate=bytes_per_second)

    def offsets(
        self, topic: str, at: Literal["earliest", "latest"] = "latest", isolation: Isolation = "read_uncommitted"
    ) -> dict[int, int]:
        return dict(self._call("offsets", topic=topic, at=at, isolation=isolation))

    def consume(self, topic: str, isolation: Isolation = "read_uncommitted") -> list[Record]:
        return by_offset(map(from_java, self._call("consume", topic=topic, isolation=isolation)))

    def _send(self, topic: str, records: list[Record], config: Settings) -> list[Record]:
        rows = [asdict(record) for record in records]
        places = self._call("send", topic=topic, records=rows, settings=config)
        return [Record(**row | place) for row, place in zip(rows, places, strict=True)]

    def _end(self, transactional_id: str, commit: bool) -> None:
        self._call("end", transaction=transactional_id, commit=commit)

    def _await_partitions(self, topic: str, count: int) -> None:
        def served() -> bool:
            with contextlib.suppress(PeerError):
                return len(self.offsets(topic)) == count
            return False

        wait_until(served, f"{count} partitions of {topic}")

    def _call(self, op: str, **arguments: object) -> Any:
        return self._process.call(op=op, bootstrap=self.bootstrap, properties=self._properties, **arguments)


def from_java(row: dict[str, Any]) -> Record:
    def data(text: str | None) -> bytes | None:
        return None if text is None else base64.b64decode(text)

    headers = [(name, data(value)) for name, value in row["headers"]]
    return Record(**row | {"key": data(row["key"]), "value": data(row["value"]), "headers": headers})
