"""`kwire read`: what it selects, where it starts and ends, and that it does end."""

import json
import time

import pytest

from rig import Api, Record, by_offset, unique_name, wait_until


@pytest.fixture
def read(broker, kwire):
    return lambda *args, **options: kwire("read", "-b", broker.bootstrap, *args, **options)


def fill(java, topic, *counts, **options):
    records = [Record(value=b"%d" % n, partition=p) for p, count in enumerate(counts) for n in range(count)]
    return java.produce(topic, records, **options)


def places(result):
    return [(record.partition, record.offset) for record in by_offset(result.records)]


def test_a_list_of_topics_is_read_whole_and_in_order(java, read):
    first, second = java.create_topic(partitions=3), java.create_topic()
    written = fill(java, first, 700, 0, 5) + fill(java, second, 2)
    records = read("--subscribe", f" {first} ,,{second},{first}").ok().records
    assert by_offset(records) == by_offset(written)
    assert [r.offset for r in records if (r.topic, r.partition) == (first, 0)] == list(range(700))


def test_a_pattern_is_unanchored(java, read):
    stem = unique_name()
    exact, longer = java.create_topic(stem), java.create_topic(f"x_{stem}-eu")
    written = fill(java, exact, 1) + fill(java, longer, 1)
    assert by_offset(read("--subscribePattern", stem).ok().records) == by_offset(written)
    assert read("--subscribePattern", f"^{stem}$").ok().records == written[:1]
    nothing = read("--subscribePattern", unique_name()).ok()
    assert nothing.stdout == b"" and "matches no topic" in nothing.stderr


def test_internal_topics_are_never_read(java, read, topic):
    fill(java, topic, 1, transaction="commit")
    result = read("-t", "__transaction_state").ok()
    assert result.stdout == b"" and "internal" in result.stderr


def test_assign_leaves_out_a_partition_that_the_topic_lacks(java, read):
    topic = java.create_topic(partitions=3)
    fill(java, topic, 1, 1, 1)
    result = read("--assign", json.dumps({topic: [2, 0, 9]})).ok()
    assert places(result) == [(0, 0), (2, 0)]
    assert f"{topic}-9 is left out" in result.stderr


def test_bounds_are_half_open(java, read):
    topic = java.create_topic(partitions=3)
    fill(java, topic, 5, 5, 5)
    start, end = {topic: {0: 3, 1: -2, 2: 2}}, {topic: {0: -1, 1: 2, 2: 2}}
    result = read("-t", topic, "--startingOffsets", json.dumps(start), "--endingOffsets", json.dumps(end)).ok()
    assert places(result) == [(0, 3), (0, 4), (1, 0), (1, 1)]


@pytest.mark.parametrize(
    ("option", "offsets", "message"),
    [
        ("startingOffsets", '{"T":{"0":1}}', "KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED: partition T-1"),
        ("endingOffsets", '{"T":{"0":1,"1":1,"2":1}}', "KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED: partition T-2"),
        ("startingOffsets", '{"T":{"0":0,"1":3}}', " RESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET: partition T-1"),
        ("startingOffsets", '{"T":{"0":0,"1":0}', "bad JSON at byte"),
        ("endingOffsets", '{"T":[0,1]}', 'the form is {"topicA":{"0":23'),
    ],
)
def test_bad_bounds_are_status_2(java, read, option, offsets, message):
    topic = java.create_topic(partitions=2)
    fill(java, topic, 2, 2)
    result = read("-t", topic, f"--{option}", offsets.replace('"T"', f'"{topic}"'), "--failOnDataLoss=false")
    assert (result.status, result.stdout, result.stderr.count("\n")) == (2, b"", 1)
    assert message.replace("T-", f"{topic}-") in result.stderr


@pytest.mark.parametrize("command", ["read", "stream"])
def test_a_missing_topic_fails_quickly_and_is_not_created(broker, java, kwire, topic, command):
    missing, began = unique_name(), time.monotonic()
    result = kwire(command, "-b", broker.bootstrap, "-t", f"{topic},{missing}")
    assert result.status == 2 and missing in result.stderr
    assert time.monotonic() - began < 10
    assert missing not in java.topics()


def test_an_empty_topic_ends(java, read, topic):
    assert read("-t", topic, timeout=10).ok().stdout == b""
    fill(java, topic, 3)
    java.delete_records(topic, 0, before=3)
    assert read("-t", topic, timeout=10).ok().stdout == b""


def test_a_compacted_topic_ends_even_in_a_gap(java, read):
    configs = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
    topic = java.create_topic(configs=configs)
    java.produce(topic, [Record(b"first", b"v")] + [Record(b"again", b"v")] * 20)
    time.sleep(0.2)  # The next record then rolls the segment, which lets the cleaner at it.
    java.produce(topic, [Record(b"last", b"v")])
    wait_until(lambda: len(java.consume(topic)) == 3, "compaction")
    assert places(read("-t", topic, timeout=10).ok()) == [(0, 0), (0, 20), (0, 21)]
    assert places(read("-t", topic, "--endingOffsets", json.dumps({topic: {0: 10}}), timeout=10).ok()) == [(0, 0)]


def test_a_transactional_topic_ends_at_either_isolation_level(java, read, topic):
    def expect(uncommitted, committed):
        for level, records in (("read_uncommitted", uncommitted), ("read_committed", committed)):
            assert read("-t", topic, "-X", f"isolation.level={level}", timeout=10).ok().records == records

    committed = fill(java, topic, 3, transaction="commit")
    expect(committed, committed)
    aborted = fill(java, topic, 3, transaction="abort")
    expect(committed + aborted, committed)
    pending = fill(java, topic, 3, transaction="open") + fill(java, topic, 1)
    expect(committed + aborted + pending, committed)
    java.end_transaction(topic, "commit")
    expect(committed + aborted + pending, committed + pending)


@pytest.mark.parametrize(
    ("option", "offset", "lost"),
    [("startingOffsets", 2, "has lost offsets 2 to 5"), ("endingOffsets", 15, "lacks offsets 10 to 14")],
)
def test_bounds_outside_the_log_are_data_loss(java, read, topic, option, offset, lost):
    written = fill(java, topic, 10)
    java.delete_records(topic, 0, before=6)
    args = ["-t", topic, f"--{option}", json.dumps({topic: {0: offset}})]
    message = f"KAFKA_DATA_LOSS.COULD_NOT_READ_OFFSET_RANGE: partition {topic}-0 {lost}"
    strict = read(*args, timeout=10)
    assert (strict.status, strict.stdout) == (5, b"")
    assert message in strict.stderr and "failOnDataLoss=false" in strict.stderr
    lenient = read(*args, "--failOnDataLoss=false", timeout=10).ok()
    assert lenient.records == written[6:]
    assert lenient.stderr.count(message) == 1


def test_a_range_that_has_aged_out_whole_ends(java, read, topic):
    fill(java, topic, 10)
    java.delete_records(topic, 0, before=6)
    bounds = ["--startingOffsets", json.dumps({topic: {0: 1}}), "--endingOffsets", json.dumps({topic: {0: 4}})]
    assert read("-t", topic, *bounds, "--failOnDataLoss=false", timeout=10).ok().stdout == b""


@pytest.mark.parametrize("count", [0, 1, 256, 300, 301])
def test_max_rows(java, read, topic, count):
    written = fill(java, topic, 300)
    assert read("-t", topic, "-c", count).ok().records == written[:count]


def test_stream_options_get_a_warning(java, read, topic):
    written = fill(java, topic, 3)
    result = read("-t", topic, "--maxOffsetsPerTrigger", 1).ok()
    assert result.records == written and "maxOffsetsPerTrigger" in result.stderr


@pytest.mark.parametrize("command", ["read", "stream"])
def test_a_fetch_that_is_stuck_while_lookups_work_is_status_3(java, kwire, relay, topic, command):
    fill(java, topic, 3)
    fault = relay.swallow_reply(Api.FETCH, times=None)
    options = ["--startingOffsets=earliest", "--kafkaConsumer.pollTimeoutMs=1000", "--failOnDataLoss=false"]
    result = kwire(command, "-b", relay.address, "-t", topic, *options, "-X", "reconnect.backoff.max.ms=50")
    assert fault.hits and (result.status, result.stdout) == (3, b"")
    assert "kafkaConsumer.pollTimeoutMs" in result.stderr


@pytest.mark.parametrize("strict", ["true", "false"])
def test_a_timestamp_beyond_sparks_microseconds_fails_the_read(broker, java, kwire, strict):
    limit = "after" if broker.version >= "3" else "difference"
    topic = java.create_topic(configs={f"message.timestamp.{limit}.max.ms": 2**63 - 1})
    most = (2**63 - 1) // 1000
    java.produce(topic, [Record(value=b"v", timestamp=stamp) for stamp in (most, most + 1)])
    result = kwire("read", "-b", broker.bootstrap, "-t", topic, "--failOnDataLoss", strict, "--format=lines")
    assert f"KAFKA_MALFORMED_RECORD_TIMESTAMP: the record at offset 1 of {topic}-0" in result.failure(1)
    assert result.stdout == b"v\n"
