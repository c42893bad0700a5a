"""Option sets over topics that do not change. In a case, "$small" is the name of the topic `Topics.small`."""

import json
import re

import pytest

from .engines import agree, both_fail, both_lose
from .topics import T0

EARLIEST = {"startingOffsets": "earliest"}
SMALL = {"subscribe": "$small"}
COMMITTED = {"kafka.isolation.level": "read_committed"}
LENIENT = {"failOnDataLoss": False}
OR_LATEST = {"startingOffsetsByTimestampStrategy": "latest"}


def at(*offsets, topic="$small"):
    return {topic: dict(enumerate(offsets))}


def at_seconds(*seconds):
    return at(*(T0 + int(1000 * second) for second in seconds))


def cases(table, sample=()):
    """Parameters from {name: case}. Only the sample runs without --long."""
    marks = {name: () if name in sample else pytest.mark.long for name in table}
    return [pytest.param(*case, id=name.replace(" ", "-"), marks=marks[name]) for name, case in table.items()]


@pytest.fixture
def named(topics):
    return lambda options: json.loads(re.sub(r"\$([a-z_]+)", lambda m: getattr(topics, m[1]), json.dumps(options)))


# Options that mean the same to a read and to a stream, and how many rows they give.
EITHER = {
    "skewed": ({"subscribe": "$skewed"} | EARLIEST, 2924),
    "empty topic": ({"subscribe": "$empty"} | EARLIEST, 0),
    "untidy list": ({"SUBSCRIBE": " $small, ,$lopsided,$small,", "startingoffsets": "EARLIEST"}, 211),
    "unanchored pattern": ({"subscribePattern": "$family"} | EARLIEST, 18),
    "anchored pattern": ({"subscribePattern": " ^$family(-\\p{Lower}{2})?$ "} | EARLIEST, 12),
    "assign": ({"assign": {"$small": [2, 0], "$lopsided": [1]}} | EARLIEST, 90),
    "assign a missing partition": ({"assign": {"$small": [1, 7]}} | EARLIEST, 20),
    "no headers": ({"subscribe": "$awkward"} | EARLIEST, 25),
    "headers": ({"subscribe": "$awkward", "includeHeaders": "TRUE"} | EARLIEST, 25),
    "log append time": ({"subscribe": "$broker_stamped"} | EARLIEST, 5),
    "start offsets": (SMALL | {"startingOffsets": at(23, -2, 10)}, 27),
    "start time": (SMALL | {"startingTimestamp": T0 + 5000}, 45),
    "start time or latest": (SMALL | {"startingTimestamp": T0 + 14_500} | OR_LATEST, 20),
    "start time out of order": ({"subscribe": "$awkward", "startingTimestamp": T0 + 6000}, 23),
    "start times": (SMALL | {"startingOffsetsByTimestamp": at_seconds(29, 0.001, -5)}, 30),
    "start times or latest": (SMALL | {"startingOffsetsByTimestamp": at_seconds(10, 99, 9)} | OR_LATEST, 21),
    "start time beats all": (
        SMALL | {"startingTimestamp": T0 + 8000, "startingOffsetsByTimestamp": "junk", "startingOffsets": "junk"},
        36,
    ),
    "start times beat offsets": (SMALL | {"startingOffsetsByTimestamp": at_seconds(1, 2, 3)} | EARLIEST, 54),
    "compacted": ({"subscribe": "$compacted"} | EARLIEST, 11),
    "start in a compaction gap": ({"subscribe": "$compacted", "startingOffsets": at(17, topic="$compacted")}, 6),
    "uncommitted": ({"subscribe": "$transactional"} | EARLIEST, 32),
    "committed": ({"subscribe": "$transactional"} | EARLIEST | COMMITTED, 12),
    "earliest after deletion": ({"subscribe": "$trimmed"} | EARLIEST, 40),
    "deleted start tolerated": ({"subscribe": "$trimmed", "startingOffsets": at(5, 5, topic="$trimmed")} | LENIENT, 35),
    "client settings": (
        SMALL
        | EARLIEST
        | {"groupIdPrefix": "p", "kafka.max.poll.records": 7, "kafkaConsumer.pollTimeoutMs": 60_000}
        | {"fetchOffset.numRetries": 1, "fetchOffset.retryIntervalMs": 10},
        60,
    ),
    "group id": (SMALL | EARLIEST | {"kafka.group.id": "g"}, 60),
}

READS = {
    "defaults": (SMALL, 60),
    "end offsets": (SMALL | {"endingOffsets": at(7, -1, 0)}, 27),
    "both offsets": (SMALL | {"startingOffsets": at(3, 20, -2), "endingOffsets": at(9, 20, -1)}, 16),
    "end time": (SMALL | {"endingTimestamp": T0 + 15_000}, 40),
    "end times": (SMALL | {"endingOffsetsByTimestamp": at_seconds(0, 4.5, 99)}, 15),
    "both times": (SMALL | {"startingTimestamp": T0 + 2000, "endingTimestamp": T0 + 12_000}, 28),
    "end time beats all": (
        SMALL | {"endingTimestamp": T0 + 3000, "endingOffsetsByTimestamp": "junk", "endingOffsets": "junk"},
        9,
    ),
    "end times beat offsets": (SMALL | {"endingOffsetsByTimestamp": at_seconds(1, 2, 3), "endingOffsets": "latest"}, 6),
    "end in a compaction gap": ({"subscribe": "$compacted", "endingOffsets": at(17, topic="$compacted")}, 5),
    "end past the log tolerated": (
        SMALL | {"endingOffsets": at(99, 5, 5), "kafkaConsumer.pollTimeoutMs": 3000} | LENIENT,
        40,
    ),
    "rate limits ignored": (
        SMALL | {"maxOffsetsPerTrigger": 5, "minOffsetsPerTrigger": 2, "maxTriggerDelay": "1s"},
        60,
    ),
    "pattern without a match": ({"subscribePattern": "^$small-none"}, 0),
}

STREAMS = {
    "defaults": (SMALL, 0),
    "start at latest in part": (SMALL | {"startingOffsets": at(-1, 15, -2)}, 15),
    "maximum on skew": ({"subscribe": "$skewed", "maxOffsetsPerTrigger": 700} | EARLIEST, 2924),
    "maximum rounds in doubles": (
        {"subscribe": "$rounding", "maxOffsetsPerTrigger": 100} | EARLIEST,
        1000,
    ),
    "maximum with a tiny partition": ({"subscribe": "$lopsided", "maxOffsetsPerTrigger": 40} | EARLIEST, 151),
    "maximum below the partitions": (SMALL | {"startingOffsets": at(27, 18, 7), "maxOffsetsPerTrigger": 1}, 8),
    "maximum over topics": ({"subscribePattern": "$family", "maxOffsetsPerTrigger": 7} | EARLIEST, 18),
    "maximum over compaction": ({"subscribe": "$compacted", "maxOffsetsPerTrigger": 12} | EARLIEST, 11),
    "maximum over uncommitted": ({"subscribe": "$transactional", "maxOffsetsPerTrigger": 12} | EARLIEST, 32),
    "maximum over committed": ({"subscribe": "$transactional", "maxOffsetsPerTrigger": 7} | EARLIEST | COMMITTED, 12),
    "minimum and maximum": (SMALL | {"minOffsetsPerTrigger": 20, "maxOffsetsPerTrigger": 30} | EARLIEST, 60),
    "first batch ignores the minimum": (SMALL | {"minOffsetsPerTrigger": 1000} | EARLIEST, 60),
}

# Options, trigger, the batch after which to stop, rows.
TRIGGERS = {
    "once": (SMALL | EARLIEST, "once", None, 60),
    "once ignores limits": (
        SMALL | EARLIEST | {"minOffsetsPerTrigger": 5, "maxOffsetsPerTrigger": 7},
        "once",
        None,
        60,
    ),
    "back to back": (SMALL | EARLIEST | {"maxOffsetsPerTrigger": 30}, None, 1, 60),
    "interval": (SMALL | EARLIEST | {"maxOffsetsPerTrigger": 30}, "processingTime=1 second", 1, 60),
    "delay releases a tail": (
        SMALL | EARLIEST | {"minOffsetsPerTrigger": 40, "maxOffsetsPerTrigger": 48, "maxTriggerDelay": "2s"},
        None,
        1,
        60,
    ),
}

# Options and the number of tasks. The topics have no gaps, so a task's rows show its range in Spark.
SPLITS = {
    "none": (SMALL | EARLIEST, 3),
    "fewer than the partitions": (SMALL | EARLIEST | {"minPartitions": 2}, 3),
    "one range": ({"assign": {"$small": [2]}, "minPartitions": 3} | EARLIEST, 3),
    "skew": ({"subscribe": "$skewed", "minPartitions": 10} | EARLIEST, 10),
    "tiny and empty ranges": ({"subscribe": "$lopsided", "minPartitions": 8} | EARLIEST, 8),
    "more than the records": (SMALL | {"startingOffsets": at(27, 18, 10), "minPartitions": 12}, 5),
    "records": (
        SMALL | {"startingOffsets": at(1, 0, 0), "endingOffsets": at(30, 20, 10), "maxRecordsPerPartition": 8},
        9,
    ),
    "both": (
        {"subscribe": "$rounding", "startingOffsets": at(190, 690, topic="$rounding")}
        | {"maxRecordsPerPartition": 50, "minPartitions": 6},
        7,
    ),
}
SHOW_TASKS = ["--threads=2", "--to=noop", "-vv"]

# Options, and either Spark's condition or a pattern that both messages match.
REFUSED_BY_EITHER = {
    "no subscription": ({}, "subscribe"),
    "two subscriptions": (SMALL | {"subscribePattern": "x"}, "subscribe"),
    "empty list": ({"subscribe": " , "}, "subscribe"),
    "empty pattern": ({"subscribePattern": " "}, "pattern"),
    "assign is no JSON": ({"assign": "junk"}, "assign"),
    "start is no JSON": (SMALL | {"startingOffsets": "junk"}, "topicA"),
    "start for a whole topic": (SMALL | {"startingOffsets": {"$small": "earliest"}}, "earliest"),
    "start time without a record": (SMALL | {"startingTimestamp": T0 + 14_500}, "timestamp"),
    "start times for too few": (
        SMALL | {"startingOffsetsByTimestamp": at_seconds(1, 1)},
        "KAFKA_TIMESTAMP_OFFSET_DOES_NOT_MATCH_ASSIGNED",
    ),
    "unknown strategy": (SMALL | {"startingTimestamp": T0, "startingOffsetsByTimestampStrategy": "junk"}, "junk"),
    "minimum above maximum": (SMALL | {"minOffsetsPerTrigger": 9, "maxOffsetsPerTrigger": 8}, "minOffsets?PerTrigger"),
    "no partitions": (SMALL | {"minPartitions": 0}, "minPartitions"),
    "no records per partition": (SMALL | {"maxRecordsPerPartition": 0}, "maxRecordsPerPartition"),
    "not a boolean": (SMALL | {"failOnDataLoss": "yes"}, "yes"),
    "offset reset": (SMALL | {"kafka.auto.offset.reset": "earliest"}, "auto.offset.reset"),
    "auto commit": (SMALL | {"kafka.enable.auto.commit": False}, "enable.auto.commit"),
    "interceptors": (SMALL | {"kafka.interceptor.classes": "x"}, "interceptor.classes"),
    "key deserializer": (SMALL | {"kafka.key.deserializer": "x"}, "key.deserializer"),
    "value deserializer": (SMALL | {"kafka.value.deserializer": "x"}, "value.deserializer"),
    "missing topic": ({"subscribe": "$small-none", "fetchOffset.retryIntervalMs": 10}, "topic"),
}

REFUSED_READS = {
    "start at latest": (SMALL | {"startingOffsets": "latest"}, "latest"),
    "start at latest in part": (SMALL | {"startingOffsets": at(0, -1, 0)}, "latest"),
    "end at earliest": (SMALL | {"endingOffsets": "earliest"}, "earliest"),
    "end at earliest in part": (SMALL | {"endingOffsets": at(5, -2, 5)}, "earliest"),
    "start for too few": (SMALL | {"startingOffsets": at(0, 0)}, "KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED"),
    "end for too many": (SMALL | {"endingOffsets": at(1, 1, 1, 1)}, "KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED"),
    "bounds for other partitions": (
        SMALL | {"startingOffsets": at(0, 0, 0), "endingOffsets": at(1, 1)},
        "MISMATCHED_TOPIC_PARTITIONS_BETWEEN_START_OFFSET_AND_END_OFFSET",
    ),
    "start after end": (
        SMALL | {"startingOffsets": at(5, 0, 0), "endingOffsets": at(4, 1, 1)},
        "UNRESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET",
    ),
    "start times after end times": (
        SMALL | {"startingOffsetsByTimestamp": at_seconds(5, 0, 0), "endingOffsetsByTimestamp": at_seconds(4, 1, 1)},
        "UNRESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET",
    ),
    "start time after end time": (
        SMALL | {"startingTimestamp": T0 + 5000, "endingTimestamp": T0 + 2000},
        "RESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET",
    ),
    "start past the log": (
        SMALL | {"startingOffsets": at(99, 0, 0)} | LENIENT,
        "RESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET",
    ),
}

REFUSED_STREAMS = {
    "end offsets": (SMALL | {"endingOffsets": "latest"}, "ending"),
    "end times": (SMALL | {"endingOffsetsByTimestamp": at_seconds(1, 1, 1)}, "ending"),
    "fractional delay": (SMALL | {"minOffsetsPerTrigger": 1, "maxTriggerDelay": "1.5s"}, "1.5s"),
}

# The call, its options and the loss.
LOSSES = {
    "read of deleted records": (
        "read",
        {"subscribe": "$trimmed", "startingOffsets": at(5, 5, topic="$trimmed")},
        "COULD_NOT_READ_OFFSET_RANGE",
    ),
    "read past the log": (
        "read",
        SMALL | {"endingOffsets": at(99, 5, 5), "kafkaConsumer.pollTimeoutMs": 3000},
        "COULD_NOT_READ_OFFSET_RANGE",
    ),
    "stream of deleted records": (
        "stream",
        {"subscribe": "$trimmed", "startingOffsets": at(5, 5, topic="$trimmed")},
        "COULD_NOT_READ_OFFSET_RANGE",
    ),
    "stream past the log": ("stream", SMALL | {"startingOffsets": at(99, 0, 0)}, "PARTITION_OFFSET_CHANGED"),
}


@pytest.mark.parametrize(("options", "rows"), cases(EITHER | READS, sample=["headers", "both times"]))
def test_read(both, named, options, rows):
    agree(both.read(named(options)), rows)


@pytest.mark.parametrize(("options", "rows"), cases(EITHER | STREAMS, sample=["maximum on skew"]))
def test_stream(both, named, options, rows):
    agree(both.stream(named(options)), rows)


@pytest.mark.parametrize(("options", "trigger", "until_batch", "rows"), cases(TRIGGERS))
def test_trigger(both, named, options, trigger, until_batch, rows):
    agree(both.stream(named(options), trigger, until_batch), rows)


@pytest.mark.parametrize(("options", "count"), cases(SPLITS))
def test_tasks_of_a_read(both, named, options, count):
    theirs, ours = both.read(named(options), flags=SHOW_TASKS)
    assert ours.ok().tasks == theirs.ok().tasks
    assert len(theirs.tasks) == count


@pytest.mark.parametrize(("options", "count"), cases(SPLITS))
def test_tasks_of_a_stream(both, named, options, count):
    options = {name: value for name, value in named(options).items() if name != "endingOffsets"}
    theirs, ours = both.stream(options, flags=SHOW_TASKS)
    assert (ours.ok().tasks, ours.log, ours.sizes) == (theirs.ok().tasks, theirs.log, theirs.sizes)
    assert len(theirs.tasks) == count


@pytest.mark.long
@pytest.mark.parametrize("topic", ["$skewed", "$compacted", "$transactional"])
def test_split_ranges_give_the_same_rows(both, named, topic):
    options = {"subscribe": topic, "minPartitions": 7, "maxOffsetsPerTrigger": 1500} | EARLIEST | COMMITTED
    agree(both.stream(named(options), flags=["--threads=3"]))


def refused(outcomes, why):
    both_fail(outcomes, **{"condition" if why.isupper() else "naming": why})


@pytest.mark.parametrize(("options", "why"), cases(REFUSED_BY_EITHER | REFUSED_READS, sample=["start after end"]))
def test_refused_read(both, named, options, why):
    refused(both.read(named(options)), why)


@pytest.mark.parametrize(("options", "why"), cases(REFUSED_BY_EITHER | REFUSED_STREAMS))
def test_refused_stream(both, named, options, why):
    refused(both.stream(named(options)), why)


@pytest.mark.parametrize(("call", "options", "name"), cases(LOSSES, sample=["stream of deleted records"]))
def test_loss(both, named, call, options, name):
    both_lose(getattr(both, call)(named(options)), name)
