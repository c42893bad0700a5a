"""The test rig: real brokers, two other Kafka clients, a faulty relay and the kwire command.

tests/conftest.py offers all of it as fixtures. A typical test:

    def test_reads_what_java_wrote(broker, java, kwire):
        topic = java.create_topic(partitions=3)
        written = java.produce(topic, [Record(key=b"k", value=b"v")], codec="lz4")
        result = kwire("read", "-b", broker.bootstrap, "-t", topic, "--includeHeaders").ok()
        assert by_offset(result.records) == by_offset(written)
"""

from .cluster import NEWEST_VERSION, OLD_VERSIONS, Batch, Cluster
from .command import Kwire, Result, Running
from .java import Java, JavaProcess, compile_java
from .librdkafka import Librdkafka
from .peer import CODECS, Peer, PeerError
from .record import Record, by_offset, contents, from_json_lines, now_ms, numbered, to_json_lines, to_lines, values_of
from .relay import Api, Relay
from .support import unique_name, wait_until

__all__ = [
    "CODECS",
    "NEWEST_VERSION",
    "OLD_VERSIONS",
    "Api",
    "Batch",
    "Cluster",
    "Java",
    "JavaProcess",
    "Kwire",
    "Librdkafka",
    "Peer",
    "PeerError",
    "Record",
    "Relay",
    "Result",
    "Running",
    "by_offset",
    "compile_java",
    "contents",
    "from_json_lines",
    "now_ms",
    "numbered",
    "to_json_lines",
    "to_lines",
    "unique_name",
    "values_of",
    "wait_until",
]
