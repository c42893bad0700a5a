"""Where kwire means to differ. Both sides are asserted, so that a change in either shows."""

import pytest

from rig import Record, contents, now_ms

from .engines import agree
from .topics import T0, filled, recreate

pytestmark = pytest.mark.long

EARLIEST = {"startingOffsets": "earliest"}
LENIENT = {"failOnDataLoss": False}


def offsets(outcome):
    return [record.offset for record in outcome.ok().records]


@pytest.mark.parametrize(
    ("name", "value", "meant"),
    [("startingOfsets", "earliest", "startingOffsets"), ("isolation.level", "read_committed", "kafka.isolation.level")],
)
def test_an_unknown_option_is_refused(both, topics, name, value, meant):
    theirs, ours = both.read({"subscribe": topics.small, name: value})
    assert len(theirs.ok().records) == 60
    assert ours.status == 2 and meant in ours.message


def test_a_wrong_address_fails_at_once(both, refused):
    options = {"subscribe": "t", "kafka.bootstrap.servers": refused}
    theirs, ours = both.stream(options, patience=12, conf={"spark.sql.streaming.stopTimeout": "100ms"})
    assert theirs.waiting
    assert ours.status == 3 and refused in ours.message


def test_a_recreated_topic_that_has_grown_is_noticed(both, java):
    topic = filled(java, 5)
    options = {"subscribe": topic} | EARLIEST
    agree(both.stream(options), 5)
    recreate(java, topic, 8)
    theirs, ours = both.stream(options)
    assert offsets(theirs) == [5, 6, 7]
    assert (ours.status, ours.records) == (5, []) and ours.condition.startswith("KAFKA_DATA_LOSS.")


@pytest.mark.parametrize(("count", "spark_reads"), [(3, []), (8, [5, 6, 7])])
def test_a_recreated_topic_is_read_from_its_start(both, java, count, spark_reads):
    topic = filled(java, 5)
    options = {"subscribe": topic} | EARLIEST | LENIENT
    agree(both.stream(options), 5)
    recreate(java, topic, count)
    theirs, ours = both.stream(options)
    assert offsets(theirs) == spark_reads
    assert ours.ok().records == java.consume(topic)


def test_a_recreated_topic_that_is_shorter_fails_both(both, java):
    topic = filled(java, 5)
    options = {"subscribe": topic} | EARLIEST
    agree(both.stream(options), 5)
    recreate(java, topic, 3)
    theirs, ours = both.stream(options)
    assert ours.condition == theirs.condition == "KAFKA_DATA_LOSS.PARTITION_OFFSET_CHANGED"
    assert "PARTITION_OFFSET_CHANGED" not in theirs.message


def test_deleted_offsets_are_crossed_in_one_step_and_reported(both, topics):
    options = {"assign": {topics.trimmed: [0]}, "startingOffsets": {topics.trimmed: {0: 0}}, "maxOffsetsPerTrigger": 5}
    theirs, ours = both.stream(options | LENIENT)
    assert offsets(ours) == offsets(theirs) == list(range(20, 30))
    assert list(theirs.sizes.values()) == [0, 0, 0, 0, 5, 5]
    assert list(ours.sizes.values()) in ([5, 5], [0, 5, 5])
    lost = [lost for entry in ours.progress for lost in entry["sources"][0].get("lostRanges", [])]
    assert [(each["partition"], each["fromOffset"], each["untilOffset"]) for each in lost] == [(0, 0, 20)]


def test_max_records_per_partition_splits_a_read_from_earliest_to_latest(both, topics):
    options = {"assign": {topics.small: [0]}, "maxRecordsPerPartition": 12}
    theirs, ours = both.read(options, flags=["--threads=2", "--to=noop", "-vv"])
    assert [task[3:] for task in theirs.ok().tasks] == [(0, 30)]
    assert [task[3:] for task in ours.ok().tasks] == [(0, 10), (10, 20), (20, 30)]


def test_available_now_reads_a_tail_below_the_minimum(both, java):
    topic = filled(java, 25)
    theirs, ours = both.stream({"subscribe": topic, "minOffsetsPerTrigger": 8, "maxOffsetsPerTrigger": 10} | EARLIEST)
    assert (theirs.ends(topic), offsets(theirs)) == ([[10], [20]], list(range(20)))
    assert (ours.ends(topic), offsets(ours)) == ([[10], [20], [25]], list(range(25)))


def test_a_stream_refuses_an_ending_timestamp(both, topics):
    theirs, ours = both.stream({"subscribe": topics.small, "endingTimestamp": T0 + 3000} | EARLIEST)
    assert len(theirs.ok().records) == 60
    assert ours.status == 2 and "endingTimestamp" in ours.message


def test_a_start_that_misses_a_partition_has_a_condition_in_a_stream_too(both, topics):
    theirs, ours = both.stream({"subscribe": topics.small, "startingOffsets": {topics.small: {0: 0, 1: 0}}})
    assert (theirs.failed, theirs.condition) == (True, None) and "startingOffsets" in theirs.message
    assert (ours.status, ours.condition) == (2, "KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED")
    assert ours.log == theirs.log


def test_a_maximum_of_zero_is_refused(both, topics):
    theirs, ours = both.stream({"subscribe": topics.small, "maxOffsetsPerTrigger": 0} | EARLIEST)
    assert theirs.ok().ends(topics.small) == [[0, 0, 0]]
    assert ours.status == 2 and "maxOffsetsPerTrigger" in ours.message


def test_the_kafka_sink_keeps_timestamps(spark, command, common, java, tmp_path):
    source, theirs, ours = (java.create_topic() for _ in range(3))
    written = java.produce(source, [Record(key=b"k", value=b"v", headers=[("h", b"x")], timestamp=T0)])
    options = common | {"subscribe": source, "includeHeaders": True} | EARLIEST
    began = now_ms()
    sink = {"format": "kafka", "topic": theirs, "kafka.bootstrap.servers": java.bootstrap}
    spark.stream(options, tmp_path / "spark", "availableNow", sink=sink).ok()
    command.stream(options, tmp_path / "kwire", "availableNow", flags=[f"--to=kafka:{ours}"]).ok()
    assert contents(java.consume(theirs)) == contents(java.consume(ours)) == contents(written)
    assert java.consume(theirs)[0].timestamp >= began
    assert java.consume(ours)[0].timestamp == T0
