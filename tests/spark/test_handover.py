"""One checkpoint, passed between the engines."""

import json

import pytest

from rig import Record, by_offset

from .outcome import numbered_files
from .topics import fill, filled

NOW = "availableNow"
V2 = {
    "spark.sql.streaming.offsetLog.formatVersion": "2",
    "spark.sql.streaming.stateStore.checkpointFormatVersion": "2",
}


@pytest.fixture
def topic(java):
    return filled(java, 12, 6)


@pytest.fixture
def options(common, topic):
    return common | {"subscribe": topic, "startingOffsets": "earliest", "maxOffsetsPerTrigger": 9}


@pytest.fixture
def checkpoint(tmp_path):
    return tmp_path / "checkpoint"


def versions(folder):
    return {file.read_text().partition("\n")[0] for file in numbered_files(folder).values()}


def assert_exactly_once(runs, stored):
    assert by_offset(record for run in runs for record in run.records) == stored
    assert [batch for run in runs for batch in run.sizes] == runs[-1].log["commits"]
    assert len({entry["id"] for run in runs for entry in run.progress}) == 1


@pytest.mark.parametrize(("conf", "version"), [({}, "v1"), pytest.param(V2, "v2", marks=pytest.mark.long)])
def test_spark_kwire_spark_with_a_batch_left_by_each(spark, command, java, topic, options, checkpoint, conf, version):
    first = spark.stream(options, checkpoint, NOW, crash_at=1, conf=conf)
    assert (first.ends(topic), first.log["commits"]) == ([[6, 3], [12, 6]], [0])

    # A replay keeps its bounds, though there are more records now and the limit is another.
    fill(java, topic, 8, 8)
    second = command.stream(options | {"maxOffsetsPerTrigger": 16}, checkpoint, NOW).ok()
    assert second.sizes == {1: 9, 2: 16}

    fill(java, topic, 4, 4)
    with open("/dev/full", "wb") as full:
        cut = command.start("stream", options, "--checkpointLocation", checkpoint, f"--trigger={NOW}", stdout=full)
    assert cut.wait().status == 1
    assert (checkpoint / "offsets/3").exists() and not (checkpoint / "commits/3").exists()

    fill(java, topic, 1, 2)
    third = spark.stream(options | {"maxOffsetsPerTrigger": 100}, checkpoint, NOW).ok()
    assert third.sizes == {3: 8, 4: 3}
    assert_exactly_once([first, second, third], java.consume(topic))
    assert versions(checkpoint / "offsets") == versions(checkpoint / "commits") == {version}


@pytest.mark.long
def test_kwire_spark_kwire_while_partitions_are_added(spark, command, java, topic, options, checkpoint):
    runs = []
    for turn, engine in enumerate([command, spark, command, spark]):
        runs.append(engine.stream(options, checkpoint, NOW).ok())
        if turn < 3:
            java.add_partitions(topic, 3 + turn)
            fill(java, topic, *[2] * (3 + turn))
    assert_exactly_once(runs, java.consume(topic))


@pytest.mark.long
def test_spark_keeps_its_settings_through_kwires_batches(spark, command, java, topic, options, checkpoint):
    """Spark falls back to legacy values for settings that the newest offsets file lacks, and keeps them for good."""

    def settings():
        newest = list(numbered_files(checkpoint / "offsets").values())[-1]
        return json.loads(newest.read_text().splitlines()[1])["conf"]

    spark.stream(options, checkpoint, "once").ok()
    before = settings()
    for engine in (command, spark):
        fill(java, topic, 1)
        assert engine.stream(options, checkpoint, "once").ok().records
    assert settings() == before != {}


@pytest.mark.long
def test_spark_resumes_after_kwire_has_pruned_its_batches(spark, command, java, topic, options, checkpoint):
    first = spark.stream(options, checkpoint, NOW).ok()
    fill(java, topic, 110)
    second = command.stream(options | {"maxOffsetsPerTrigger": 1}, checkpoint, NOW).ok()
    fill(java, topic, 0, 3)
    third = spark.stream(options, checkpoint, NOW).ok()
    assert (second.log["commits"], third.log["commits"]) == (list(range(11, 112)), list(range(12, 113)))
    assert by_offset(first.records + second.records + third.records) == java.consume(topic)


@pytest.mark.long
def test_real_time_checkpoints_pass_both_ways(spark, command, java, topic, options, checkpoint):
    del options["maxOffsetsPerTrigger"]
    copy = java.create_topic(partitions=2)
    sink = {"format": "kafka", "topic": copy, "kafka.bootstrap.servers": java.bootstrap}
    first = spark.stream(options, checkpoint, "realTime=5 seconds", 0, sink=sink).ok()
    assert (first.ends(topic)[0], len(java.consume(copy))) == ([12, 6], 18)

    written = fill(java, topic, 3, 3)
    second = command.stream(options, checkpoint, "realTime=1s", first.log["commits"][-1] + 1).ok()
    assert second.records == by_offset(written)
    assert versions(checkpoint / "commits") == {"v2"}

    written = fill(java, topic, 1, 2)
    assert spark.stream(options, checkpoint, NOW).ok().records == by_offset(written)


@pytest.mark.long
def test_spark_reads_the_json_sinks_files(spark, command, java, topics, topic, options, checkpoint, tmp_path):
    out = tmp_path / "out"
    options |= {"subscribe": f"{topic},{topics.awkward}", "includeHeaders": True, "minPartitions": 4}
    command.stream(options, checkpoint, NOW, flags=[f"--to=json:{out}", "--threads=2"]).ok()
    fill(java, topic, 3, 3)
    # What a batch that was cut short leaves behind must stay out of sight.
    command.stream(options, checkpoint, NOW, flags=[f"--to=json:{out}", "--maxRows=2"])
    stored = [record for record in java.consume(topic) if record.offset < (12, 6)[record.partition]]
    rows = spark.read_json(out)
    assert by_offset(map(Record.from_row, rows)) == by_offset(stored + java.consume(topics.awkward))
