"""Bounds by time, and the trigger realTime, against a real broker."""

import json
import signal

import pytest

from rig import Record, by_offset, now_ms, wait_until

OR_LATEST = "--startingOffsetsByTimestampStrategy=latest"


@pytest.fixture
def timed(java):
    """A topic and a time. Partition 0 has a record at that time plus 0 to 5 ms, and partition 1 plus 0 to 2."""
    topic, start = java.create_topic(partitions=2), now_ms() - 1000
    java.produce(topic, [Record(b"", b"", timestamp=start + n, partition=p) for p in (0, 1) for n in range(6 - 3 * p)])
    return topic, start


def places(result):
    return [(record.partition, record.offset) for record in by_offset(result.ok().records)]


def test_a_read_between_times(broker, kwire, timed):
    topic, start = timed

    def read(*args):
        return kwire("read", "-b", broker.bootstrap, "-t", topic, *args)

    def times(*offsets):
        return json.dumps({topic: {p: start + n for p, n in enumerate(offsets)}})

    assert places(read("--startingTimestamp", start + 2, "--endingTimestamp", start + 4)) == [(0, 2), (0, 3), (1, 2)]
    both = read("--startingOffsetsByTimestamp", times(4, 0), "--endingOffsetsByTimestamp", times(99, 1))
    assert places(both) == [(0, 4), (0, 5), (1, 0)]

    assert f"{topic}-1 has no record at or after" in read("--startingTimestamp", start + 5).failure(2)
    outranked = read("--startingTimestamp", start + 5, OR_LATEST, "--startingOffsets=junk")
    assert places(outranked) == [(0, 5)]
    assert "startingOffsets has no effect, since startingTimestamp" in outranked.stderr

    assert "KAFKA_TIMESTAMP_OFFSET_DOES_NOT_MATCH_ASSIGNED" in read("--endingOffsetsByTimestamp", times(1)).failure(2)
    crossed = read("--startingTimestamp", start + 2, "--endingTimestamp", start)
    assert "RESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET" in crossed.failure(2)
    too_high = read("--endingOffsets", json.dumps({topic: {0: 9, 1: -1}})).failure(5)
    assert "lacks offsets 6 to 8" in too_high and "lower endingOffsets" in too_high


def test_a_stream_starts_at_a_time(broker, kwire, timed):
    topic, start = timed
    args = ["stream", "-b", broker.bootstrap, "-t", topic, "--trigger=availableNow", "--startingTimestamp", start + 4]
    assert "startingOffsetsByTimestampStrategy=latest" in kwire(*args).failure(2)
    assert places(kwire(*args, OR_LATEST)) == [(0, 4), (0, 5)]


@pytest.mark.parametrize("threads", [1, 2])
def test_real_time_rows_come_before_their_checkpoint(broker, java, kwire, topic, tmp_path, threads):
    def start(trigger):
        options = ["--startingOffsets=earliest", "--checkpointLocation", tmp_path, "--threads", threads]
        return kwire.start("stream", "-b", broker.bootstrap, "-t", topic, *options, "--trigger", trigger)

    running = start("realTime")
    written = java.produce(topic, [Record(value=b"v")] * 3)
    running.wait_for_lines(3)
    assert running.stop().ok().records == written
    assert not list(tmp_path.glob("offsets/*"))

    running = start("realTime=300ms")
    running.wait_for_lines(3)
    java.add_partitions(topic, 2)
    written += java.produce(topic, [Record(value=b"late", partition=1)])
    running.wait_for_lines(4)
    newest = max(map(int, (file.name for file in tmp_path.glob("commits/[0-9]*"))))
    wait_until((tmp_path / f"commits/{newest + 2}").exists, "their checkpoint")
    assert running.stop(signal.SIGKILL).records == written

    written = java.produce(topic, [Record(value=b"last", partition=0)])
    assert start("availableNow").wait().ok().records == written
