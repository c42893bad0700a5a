"""`--threads`: the same rows, each partition in order, whatever runs where."""

import os
import re
import signal
from collections import defaultdict
from contextlib import closing

import pytest

from rig import Kwire, Record, by_offset, numbered, wait_until

SIZES = (6000, 1, 0, 2500, 900)


@pytest.fixture(scope="module")
def filled(broker, java_for):
    """A skewed topic, and its records."""
    java = java_for(broker)
    topic = java.create_topic(partitions=len(SIZES))
    records = [Record(value=value, partition=p) for p, size in enumerate(SIZES) for value in numbered(size)]
    return topic, java.produce(topic, records, codec="lz4")


@pytest.fixture
def own_sink(broker, kwire, filled, tmp_path):
    def run(fail_after):
        with closing(Kwire(tmp_path, kwire.path.parent / "tests/cli/own_sink")) as program:
            return program(
                fail_after, "kafka.bootstrap.servers", broker.bootstrap, "subscribe", filled[0], "threads", 3
            )

    return run


def in_order(records):
    """The offsets of each partition, as they came."""
    offsets = defaultdict(list)
    for partition, offset in records:
        offsets[partition].append(offset)
    return offsets == {p: list(range(size)) for p, size in enumerate(SIZES) if size}


@pytest.mark.parametrize(
    "command",
    [["read"], ["stream", "--startingOffsets=earliest", "--trigger=availableNow", "--maxOffsetsPerTrigger=700"]],
    ids=["read", "stream"],
)
@pytest.mark.parametrize("threads", [2, 7])
def test_the_console_gets_each_partition_in_order(broker, kwire, filled, command, threads):
    topic, written = filled
    result = kwire(*command, "-b", broker.bootstrap, "-t", topic, "--threads", threads).ok()
    assert in_order((record.partition, record.offset) for record in result.records)
    assert (by_offset(result.records), result.stderr) == (by_offset(written), "")


def test_a_callers_sink_and_log_stay_on_the_callers_thread(own_sink):
    calls = [line.split() for line in own_sink(10**9).ok().stdout.decode().splitlines()]
    assert in_order((int(call[1]), int(call[2])) for call in calls if call[0] == "row")
    batch = [call[0] for call in calls]
    assert "log" in batch[batch.index("begin") : batch.index("row")]
    assert [name for name in batch if name not in ("row", "log")] == ["begin", "commit"]


def test_a_failing_sink_stops_every_thread_and_commits_nothing(own_sink):
    result = own_sink(1)
    assert result.failure(1) == "the sink is full\n"
    assert re.findall(rb"^(begin|commit|abandon)", result.stdout, re.M) == [b"begin", b"abandon"]


def test_pieces_of_one_partition_are_shared_where_order_is_free(broker, kwire, filled, tmp_path):
    topic = filled[0]
    source = ["read", "-b", broker.bootstrap, "--assign", f'{{"{topic}":[0]}}', "--threads=3"]
    for name, options, files in [
        ("whole", [], 1),
        ("cut", ["--minPartitions=6"], 3),
        ("capped", ["--minPartitions=6", "--maxPartitions=2"], 2),
    ]:
        kwire(*source, *options, "--to", f"json:{tmp_path / name}").ok()
        parts = [file.read_text().splitlines() for file in (tmp_path / name).iterdir() if file.name[0] not in "._"]
        assert [len(rows) for rows in parts] == [SIZES[0] // files] * files
        assert len({row for rows in parts for row in rows}) == SIZES[0]


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (["--minPartitions=9"], "minPartitions has no effect on one thread"),
        (["--threads=2", "--maxRecordsPerPartition=9"], "maxRecordsPerPartition has no effect with this sink"),
        (["--threads=2", "-c", 5], "threads has no effect with maxRows"),
    ],
)
def test_options_without_effect_are_named(broker, kwire, filled, options, warning):
    assert warning in kwire("read", "-b", broker.bootstrap, "-t", filled[0], *options).ok().stderr


def test_too_little_memory_for_the_threads_is_refused(broker, kwire, filled):
    result = kwire("read", "-b", broker.bootstrap, "-t", filled[0], "--threads=64", "--memoryLimit=1m")
    assert "memoryLimit" in result.failure(2)


def test_one_threads_loss_fails_the_batch_or_is_warned_of(broker, java, kwire):
    topic = java.create_topic(partitions=2)
    java.produce(topic, [Record(value=b"v", partition=p) for p in (0, 1) for _ in range(50)])
    java.delete_records(topic, 1, 20)
    read = [
        "read",
        "-b",
        broker.bootstrap,
        "-t",
        topic,
        "--threads=2",
        "--startingOffsets",
        f'{{"{topic}":{{"0":0,"1":0}}}}',
    ]
    assert f"{topic}-1 has lost offsets 0 to 19" in kwire(*read).failure(5)
    lenient = kwire(*read, "--failOnDataLoss=false").ok()
    assert len(lenient.records) == 80 and lenient.stderr.count("has lost offsets 0 to 19") == 1


def test_real_time_rows_arrive_from_every_thread_and_a_signal_ends_them(broker, java, kwire):
    topic = java.create_topic(partitions=4)
    options = ["--startingOffsets=earliest", "--trigger=realTime", "--threads=2"]
    running = kwire.start("stream", "-b", broker.bootstrap, "-t", topic, *options)
    written = []
    for partition in (0, 3, 1):
        written += java.produce(topic, [Record(value=b"v", partition=partition)])
        running.wait_for_lines(len(written))
    assert len(os.listdir(f"/proc/{running.process.pid}/task")) == 3
    assert running.stop().ok().records == written


@pytest.mark.needs_kafka("2.8", "topic ids")
def test_a_thread_that_sat_out_a_re_creation_repeats_nothing(broker, java, kwire, tmp_path):
    def fill(*partitions):
        running.process.send_signal(signal.SIGSTOP)
        written = java.produce(topic, [Record(value=b"new", partition=p) for p in partitions])
        running.process.send_signal(signal.SIGCONT)
        return written

    topic = java.create_topic(partitions=2)
    java.produce(topic, [Record(value=b"old", partition=p) for p in (0, 1)])
    options = ["--startingOffsets=earliest", "--failOnDataLoss=false", "--checkpointLocation", tmp_path, "--threads=2"]
    running = kwire.start("stream", "-b", broker.bootstrap, "-t", topic, *options)
    wait_until((tmp_path / "commits/0").exists, "batch 0")
    running.process.send_signal(signal.SIGSTOP)
    java.delete_topic(topic)
    java.create_topic(topic, partitions=2)
    written = fill(0)  # One task, so one of the threads has no part in this batch.
    wait_until((tmp_path / "commits/1").exists, "batch 1")
    written += fill(0, 1)
    wait_until((tmp_path / "commits/2").exists, "batch 2")
    assert by_offset(running.stop().ok().records[2:]) == by_offset(written)
