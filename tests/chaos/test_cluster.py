"""Three nodes, each with a copy of every partition: writes and streams outlive a leader."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from rig import numbered, to_lines, values_of, wait_until


@contextmanager
def feeding(writer):
    """Feeds keyed rows without a break, so that a fault meets requests in flight. Gives the values fed so far."""
    values, done = [], threading.Event()

    def feed():
        while not done.wait(0.005):
            more = numbered(6, size=20, start=len(values))
            writer.write(to_lines(b"%d:%s" % (int(value[:9]) % 30, value) for value in more))
            values.extend(more)

    with ThreadPoolExecutor() as pool:
        feeder = pool.submit(feed)
        try:
            yield values
        finally:
            done.set()
            feeder.result()


def per_partition(records):
    """Sorted by partition alone, so each keeps the order in which it came."""
    return sorted(records, key=lambda record: record.partition)


@pytest.mark.parametrize(
    ("fault", "cure", "rounds"),
    [
        ("kill", "start", 1),
        pytest.param("kill", "start", 3, marks=pytest.mark.long),
        pytest.param("stop", "start", 1, marks=pytest.mark.long),
        pytest.param("pause", "resume", 1, marks=pytest.mark.long),
    ],
)
def test_a_write_and_a_stream_outlive_a_leader(three_nodes, java_for, kwire, tmp_path, fault, cure, rounds):
    java = java_for(three_nodes)
    topic = java.create_topic(partitions=3, replicas=3, configs={"min.insync.replicas": 2})
    where = ("-b", three_nodes.bootstrap, "-t", topic)
    stream = kwire.start("stream", *where, "--startingOffsets=earliest", "--checkpointLocation", tmp_path)
    writer = kwire.start("write", *where, "-K:")

    with feeding(writer) as values:

        def flowing():
            """Waits until rows that are yet to be fed have gone through both commands."""
            stream.wait_for_lines(len(values) + 300, timeout=90)

        for _ in range(rounds):
            flowing()
            leader = java.leaders(topic)[0]
            three_nodes.node(fault, leader)
            flowing()
            three_nodes.node(cure, leader)
            wait_until(lambda: java.in_sync(topic) == [3, 3, 3], "the node to catch up")
        flowing()

    writer.wait().ok()
    stream.wait_for_lines(len(values))
    streamed = stream.stop().ok().records
    stored = java.consume(topic)
    assert sorted(values_of(stored)) == values
    assert stored == sorted(stored, key=lambda record: (record.partition, record.value))
    assert {record.partition for record in stored} == {0, 1, 2}
    assert per_partition(streamed) == stored
