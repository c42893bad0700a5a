"""`kwire write`: its guarantees, its limits, and what it says when a broker refuses."""

import os
import random
import re
import signal
import time

import pytest

from rig import Api, Record, numbered, to_json_lines, to_lines, unique_name, values_of, wait_until


def flags(*settings):
    return [word for setting in settings for word in ("-X", setting)]


def counts(message):
    """How many records a failed write calls delivered, not delivered and possibly delivered."""
    found = re.search(r"(\d+) delivered, (\d+) not delivered(?:, (\d+) possibly delivered)?", message)
    assert found, message
    return tuple(int(number or 0) for number in found.groups())


@pytest.fixture
def start(broker, kwire):
    return lambda topic, *args, address=broker.bootstrap, **options: kwire.start(
        "write", "-b", address, "-t", topic, "--format=lines", *args, **options
    )


@pytest.fixture
def write(start):
    return lambda topic, values, *args, **options: start(topic, *args, **options).wait(stdin=to_lines(values))


@pytest.mark.parametrize(
    ("settings", "idempotent"),
    [([], True), (["acks=all"], True), (["acks=1"], False), (["acks=0"], False), (["enable.idempotence=false"], False)],
    ids=str,
)
def test_acks_and_idempotence(broker, java, topic, write, settings, idempotent):
    values = numbered(5000)
    assert write(topic, values, *flags("batch.size=16k", *settings)).ok().stderr == ""
    if "acks=0" in settings:
        wait_until(lambda: java.offsets(topic)[0] >= len(values), "the unacknowledged records", timeout=10)
    assert values_of(java.consume(topic)) == values
    batches = broker.batches(topic)
    assert len(batches) > 30 and max(batch.size for batch in batches) <= 16 * 1024
    [producer] = {batch.producer_id for batch in batches}
    assert (producer >= 0) == idempotent
    assert [batch.sequence for batch in batches] == [batch.offset if idempotent else -1 for batch in batches]


@pytest.mark.parametrize(("acks", "replied"), [("0", False), ("1", True), ("all", True)])
def test_only_acks_0_goes_without_a_reply(java, relay, topic, write, acks, replied):
    fault = relay.swallow_reply(Api.PRODUCE)
    write(topic, [b"v"], *flags(f"acks={acks}"), address=relay.address).ok()
    wait_until(lambda: java.offsets(topic)[0], "the record", timeout=10)
    assert fault.hits == replied
    assert java.offsets(topic) == {0: 2 if acks == "1" else 1}  # Only idempotence lets the broker spot the retry.


@pytest.mark.parametrize(("codec", "low", "high"), [("gzip", 1, 9), ("lz4", 1, 12), ("zstd", -50, 12)])
def test_a_higher_level_stores_less(broker, java, write, codec, low, high):
    words = random.Random(1)
    values = [b" ".join(words.choices([b"red", b"green", b"blue", b"black"], k=20)) for _ in range(1000)]

    def stored_size(level):
        topic = java.create_topic()
        write(topic, values, *flags(f"compression.type={codec}", f"compression.{codec}.level={level}")).ok()
        assert broker.codecs(topic) == {codec} and values_of(java.consume(topic)) == values
        return sum(batch.size for batch in broker.batches(topic))

    assert stored_size(high) < stored_size(low)


def test_idempotence_by_name_refuses_weaker_acks(topic, write):
    assert "kafka.acks=all" in write(topic, [], *flags("enable.idempotence=true", "acks=1")).failure(2)


def test_rows_on_an_open_pipe_linger_and_then_leave_together(broker, java, topic, start):
    running = start(topic, *flags("linger.ms=2000"))
    running.write(b"first\n")
    wait_until(lambda: java.offsets(topic) == {0: 1}, "the first row")
    began = time.monotonic()
    for value in (b"a", b"b", b"c"):
        running.write(value + b"\n")
        time.sleep(0.1)
    wait_until(lambda: java.offsets(topic) == {0: 4}, "the lingering rows")
    assert time.monotonic() - began > 1.9
    assert [batch.count for batch in broker.batches(topic)] == [1, 3]
    running.wait().ok()


def test_the_end_of_the_input_cuts_linger_short(java, topic, start):
    start(topic, *flags("linger.ms=100000")).wait(timeout=20, stdin=b"v\n").ok()
    assert java.offsets(topic) == {0: 1}


@pytest.mark.parametrize("setting", ["compression.type=none", "compression.type=zstd", "enable.idempotence=false"])
def test_batches_shrink_to_fit_the_topic(java, write, setting):
    topic = java.create_topic(configs={"max.message.bytes": 10_000})
    noise = random.Random(1).randbytes
    values = [number + noise(45).hex().encode() for number in numbered(10_000, size=10)]
    write(topic, values, *flags(setting)).ok()
    assert values_of(java.consume(topic)) == values


def test_a_small_batch_does_not_overtake_one_that_is_split(java, start):
    topic = java.create_topic(configs={"max.message.bytes": 10_000})
    values = [b"first", *numbered(2500)]  # A full batch and a short one, in flight together.
    running = start(topic)
    running.write(to_lines(values[:1]))
    wait_until(lambda: java.offsets(topic) == {0: 1}, "the first row")
    running.wait(stdin=to_lines(values[1:])).ok()
    assert values_of(java.consume(topic)) == values


@pytest.mark.parametrize(
    ("size", "args", "limit"),
    [
        (1_100_000, [], "kafka.max.request.size"),
        (3000, ["-X", "max.request.size=2000"], "kafka.max.request.size"),
        (900_000, ["--memoryLimit=512k"], "memoryLimit"),
    ],
)
def test_a_record_over_our_limit_stops_the_write_at_its_line(java, topic, write, size, args, limit):
    message = write(topic, [b"a", b"b", b"x" * size, b"c"], *args).failure(2)
    assert "line 3: " in message and limit in message
    assert counts(message) == (2, 0, 0) and "the rest of the input was not sent" in message
    assert values_of(java.consume(topic)) == [b"a", b"b"]


@pytest.mark.parametrize("before", [0, 50])
def test_a_record_over_the_brokers_limit_is_named_and_counted(java, write, before):
    topic = java.create_topic(configs={"max.message.bytes": 10_000})
    values = numbered(100)
    message = write(topic, [*values[:before], b"x" * 20_000, *values[before:]]).failure(2)
    assert f"line {before + 1}: " in message and "max.message.bytes" in message
    stored = values_of(java.consume(topic))
    assert len(stored) >= before and stored == values[: len(stored)]
    assert counts(message) == (len(stored), 101 - len(stored), 0)


@pytest.mark.parametrize("before", [0, 2])
@pytest.mark.needs_kafka("2.4", "errors for single records")
def test_a_null_key_on_a_compacted_topic_is_named_and_counted(broker, java, kwire, before):
    topic = java.create_topic(configs={"cleanup.policy": "compact"})
    records = [Record(b"%d" % n, b"v") for n in range(before)] + [Record(None, b"v")]
    message = kwire("write", "-b", broker.bootstrap, "-t", topic, stdin=to_json_lines(records)).failure(2)
    stored = java.offsets(topic)[0]
    assert counts(message) == (stored, len(records) - stored, 0)
    assert "without key" in message and f"line {before + 1}: " in message


def test_a_missing_topic_is_created_where_the_broker_allows_it(java, write):
    topic = unique_name()
    write(topic, numbered(10)).ok()
    assert values_of(java.consume(topic)) == numbered(10)


@pytest.mark.parametrize("forbidden_by", ["client", "broker"])
def test_a_missing_topic_fails_quickly_where_it_may_not_be_created(
    broker, start_cluster, java_for, write, forbidden_by
):
    cluster, args = broker, flags("allow.auto.create.topics=false")
    if forbidden_by == "broker":
        cluster, args = start_cluster("--set", "auto.create.topics.enable=false"), []
    topic, began = unique_name(), time.monotonic()
    message = write(topic, [b"v"], *args, address=cluster.bootstrap).failure(2)
    assert time.monotonic() - began < 10
    assert f"topic {topic} does not exist" in message and counts(message)[0] == 0
    assert topic not in java_for(cluster).topics()


def test_a_partition_that_does_not_exist(broker, java, kwire):
    topic = java.create_topic(partitions=2)
    rows = to_json_lines(Record(value=b"v", partition=partition) for partition in (1, 2, 0))
    message = kwire("write", "-b", broker.bootstrap, "-t", topic, stdin=rows, timeout=20).failure(2)
    assert f"line 2: topic {topic} has no partition 2" in message and counts(message)[0] == 1
    assert java.offsets(topic) == {0: 0, 1: 1}


@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_one_mebibyte_is_enough_for_many_partitions(java, write, codec):
    topic, values = java.create_topic(partitions=20), numbered(10_000, size=1000)
    keyed = [b"%d:%s" % (n % 500, value) for n, value in enumerate(values)]
    write(topic, keyed, "-K:", "--memoryLimit=1m", *flags(f"compression.type={codec}")).ok()
    stored = java.consume(topic)
    assert sorted(values_of(stored)) == values
    assert stored == sorted(stored, key=lambda record: (record.partition, record.value))


def test_a_full_budget_stops_the_input_and_drops_nothing(java, relay, topic, start, tmp_path):
    values = numbered(8000, size=1000)
    (tmp_path / "rows").write_bytes(to_lines(values))
    fault = relay.swallow_reply(Api.PRODUCE, cut=False)
    with (tmp_path / "rows").open("rb") as rows:
        running = start(topic, "--memoryLimit=1m", address=relay.address, stdin=rows)
        wait_until(lambda: fault.hits, "the first request")
        time.sleep(1)
        assert os.lseek(rows.fileno(), 0, os.SEEK_CUR) <= 1 << 20
    relay.cut_all()
    running.wait().ok()
    assert values_of(java.consume(topic)) == values


def test_sigint_in_a_busy_write_counts_exactly_what_is_stored(java, topic, start):
    values = numbered(30_000)
    running = start(topic)
    running.write(to_lines(values))
    running.process.send_signal(signal.SIGINT)
    running.process.wait(20)
    message = running.wait().failure(130)
    stored = values_of(java.consume(topic))
    assert stored and stored == values[: len(stored)]
    assert counts(message) == (len(stored), 0, 0)


def most_threads(running):
    most = 0
    while running.process.poll() is None:  # Until this reaps it, the process stays in /proc.
        most = max(most, len(os.listdir(f"/proc/{running.process.pid}/task")))
        time.sleep(0.0005)
    return most


def test_no_thread_is_started(broker, kwire, topic, start, tmp_path):
    address = broker.bootstrap.replace("127.0.0.1", "localhost")  # Resolvers and codecs are where threads hide.
    rows = to_lines(numbered(200_000))
    (tmp_path / "rows").write_bytes(rows)
    writer = start(topic, tmp_path / "rows", *flags("compression.type=zstd"), address=address)
    assert most_threads(writer) == 1
    writer.wait().ok()
    reader = kwire.start("read", "-b", address, "-t", topic, "--format=lines")
    assert most_threads(reader) == 1
    assert reader.wait().ok().stdout == rows


@pytest.mark.needs_kafka("2.8", "topic ids")
def test_a_write_goes_on_into_a_topic_that_was_created_again(broker, java, kwire, topic):
    running = kwire.start("write", "-b", broker.bootstrap, "-t", topic, "--format=lines")
    running.write(b"old\n")
    wait_until(lambda: java.consume(topic), "the first record")
    java.delete_topic(topic)
    java.create_topic(topic)
    running.wait(stdin=b"new\nnewer\n").ok()
    assert values_of(java.consume(topic)) == [b"new", b"newer"]
