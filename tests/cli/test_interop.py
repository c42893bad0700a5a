"""What the Java client and librdkafka write, kwire reads byte for byte, and the reverse."""

import random
import subprocess
from dataclasses import replace

import pytest

from rig import CODECS, Record, by_offset, now_ms, to_json_lines

LARGE = 900_000
EVERY_BYTE = bytes(range(256))


def samples():
    """Awkward records. Their timestamps go back and forth, by more than 32 bits hold."""
    noise = random.Random(1).randbytes
    shapes = [None, b"", EVERY_BYTE, 'é"\\\n\0€𝄞'.encode()]
    records = [Record(key, value) for key in shapes for value in shapes]
    records += [
        Record(b"repeated", b"v", [("h", b"1"), ("other", b"2"), ("h", b"3"), ("h", b"3")]),
        Record(b"odd", None, [("null", None), ("empty", b""), ("", b"unnamed"), ("é€", EVERY_BYTE)]),
        Record(b"many", b"v", [(f"h{n}", b"%d" % n) for n in range(200)]),
        Record(b"noise", noise(LARGE)),
        Record(b"text", b"0123456789" * (LARGE // 10)),
        Record(noise(LARGE), b"a large key"),
    ]
    records += [Record(b"k", b"x" * size) for size in (63, 64, 8191, 8192)]  # Where a varint gains a byte.
    now, ages = now_ms(), [5, 0, 1 << 33, 1, 86_400_000]
    return [replace(record, timestamp=now - ages[n % len(ages)]) for n, record in enumerate(records)]


def placed(records, topic):
    return [replace(record, topic=topic, partition=0, offset=n) for n, record in enumerate(records)]


def assert_stored_with(codec, broker, topic):
    """A writer may leave alone what would not shrink, but of the three large samples the text does."""
    assert {codec} <= broker.codecs(topic) <= {codec, "none"}
    assert sum(batch.size for batch in broker.batches(topic)) // LARGE == (3 if codec == "none" else 2)


@pytest.fixture
def lasting(java):
    """Makes topics whose old records do not expire."""
    return lambda **options: java.create_topic(configs={"retention.ms": -1}, **options)


@pytest.mark.parametrize("codec", CODECS)
def test_kwire_reads_what_a_peer_wrote(broker, kwire, peer, lasting, codec):
    topic, records = lasting(), samples()
    peer.produce(topic, records, codec=codec)
    assert_stored_with(codec, broker, topic)
    result = kwire("read", "-b", broker.bootstrap, "-t", topic, "--includeHeaders").ok()
    assert result.records == placed(records, topic)


@pytest.mark.parametrize("codec", CODECS)
def test_both_peers_read_what_kwire_wrote(broker, kwire, java, librdkafka, lasting, codec):
    topic, records = lasting(), samples()
    rows = to_json_lines(records)
    kwire("write", "-b", broker.bootstrap, "-t", topic, "-X", f"compression.type={codec}", stdin=rows).ok()
    assert_stored_with(codec, broker, topic)
    assert java.consume(topic) == placed(records, topic)
    assert librdkafka.consume(topic) == placed(records, topic)


@pytest.mark.parametrize("codec", CODECS)
def test_log_append_time_replaces_the_writers(broker, kwire, java, librdkafka, codec):
    topic = java.create_topic(configs={"message.timestamp.type": "LogAppendTime"})
    began = now_ms()
    records = [Record(value=b"v" * 100, timestamp=began - 60_000 + n) for n in range(5)]
    java.produce(topic, records, codec=codec)
    librdkafka.produce(topic, records, codec=codec)
    rows = to_json_lines(records)
    kwire("write", "-b", broker.bootstrap, "-t", topic, "-X", f"compression.type={codec}", stdin=rows).ok()
    read = kwire("read", "-b", broker.bootstrap, "-t", topic).ok().records
    assert read == java.consume(topic)
    assert [(r.timestamp_type, began <= r.timestamp <= now_ms()) for r in read] == [(1, True)] * 15


def test_a_row_without_a_timestamp_gets_the_present(broker, kwire, java, topic):
    began = now_ms()
    kwire("write", "-b", broker.bootstrap, "-t", topic, stdin=b'{"value":"v"}\n').ok()
    [record] = java.consume(topic)
    assert record.timestamp_type == 0 and began <= record.timestamp <= now_ms()


@pytest.mark.parametrize("partitions", [3, 7, 31])
def test_keys_land_on_the_java_clients_partitions(broker, kwire, java, partitions):
    noise = random.Random(partitions).randbytes
    keys = [b""] + [noise(1 + n % 40) for n in range(2000)] + [b"user-%d" % n for n in range(1000)]
    records = [Record(key, b"%d" % n) for n, key in enumerate(keys)]
    ours, theirs = java.create_topic(partitions=partitions), java.create_topic(partitions=partitions)
    kwire("write", "-b", broker.bootstrap, "-t", ours, stdin=to_json_lines(records)).ok()
    expected = [(r.partition, r.offset, r.key, r.value) for r in by_offset(java.produce(theirs, records))]
    assert [(r.partition, r.offset, r.key, r.value) for r in java.consume(ours)] == expected
    assert {partition for partition, *_ in expected} == set(range(partitions))


def test_a_pipe_from_read_to_write_copies_a_topic(broker, kwire, java, lasting):
    source, copy = lasting(partitions=3), lasting(partitions=3)
    records = [replace(record, partition=n % 3) for n, record in enumerate(samples())]
    written = by_offset(java.produce(source, records, codec="lz4"))
    reader = kwire.start("read", "-b", broker.bootstrap, "-t", source, "--includeHeaders", stdout=subprocess.PIPE)
    kwire.start("write", "-b", broker.bootstrap, "-t", copy, stdin=reader.process.stdout).wait().ok()
    reader.wait().ok()
    assert java.consume(copy) == [replace(record, topic=copy) for record in written]
