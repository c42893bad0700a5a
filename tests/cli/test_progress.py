"""What a query tells of itself: --progress, --metrics, --commitOffsets and the live line."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import closing, suppress

import confluent_kafka as ck
import pytest
from prometheus_client.parser import text_string_to_metric_families

from rig import Record, unique_name, wait_until
from rig.support import kafka_script

NOW = "--trigger=availableNow"
OFFSET_COMMIT, FIND_COORDINATOR = 8, 10


@pytest.fixture
def stream(broker, tmp_path):
    """The words that start a stream from earliest."""
    return "stream", "-b", broker.bootstrap, "--checkpointLocation", tmp_path / "state", "--startingOffsets=earliest"


def fill(java, topic, *counts):
    java.produce(
        topic, [Record(value=b"%010d" % n, partition=p) for p, count in enumerate(counts) for n in range(count)]
    )


def reports(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def metrics(path):
    """Each sample's value, by name, or by name and partition."""
    samples = [s for family in text_string_to_metric_families(path.read_text()) for s in family.samples]
    return {(s.name, int(s.labels["partition"])) if "partition" in s.labels else s.name: s.value for s in samples}


def committed(broker, group, topic):
    """The group's offset in partition 0, as librdkafka sees it."""
    with closing(ck.Consumer({"bootstrap.servers": broker.bootstrap, "group.id": group})) as consumer:
        return consumer.committed([ck.TopicPartition(topic, 0)], 30)[0].offset


def test_each_batch_appends_a_report(kwire, java, stream, tmp_path):
    topic, file = java.create_topic(partitions=2), tmp_path / "progress"
    fill(java, topic, 290, 710)
    words = (*stream, NOW, "-t", topic, "--maxOffsetsPerTrigger=100", "--progress", file)
    assert kwire(*words).ok().stderr == ""
    first, second, *_, last = batches = reports(file)
    assert [batch["batchId"] for batch in batches] == list(range(11))
    assert sum(batch["numInputRows"] for batch in batches) == 1000
    assert first["id"] == json.loads((tmp_path / "state/metadata").read_text())["id"]
    assert list(first["durationMs"]) == [
        *("addBatch", "commitOffsets", "getBatch", "latestOffset", "queryPlanning", "triggerExecution", "walCommit")
    ]
    assert first["sources"][0]["startOffset"] is None
    assert first["sources"][0]["endOffset"] == second["sources"][0]["startOffset"] == {topic: {"0": 28, "1": 71}}
    assert first["sources"][0]["metrics"] == {
        "avgOffsetsBehindLatest": "450.5",
        "estimatedTotalBytesBehindLatest": "9010.0",
        "maxOffsetsBehindLatest": "639",
        "minOffsetsBehindLatest": "262",
    }
    assert last["sources"][0]["metrics"]["avgOffsetsBehindLatest"] == "0.0"

    (tmp_path / "state/commits/10").unlink()
    kwire(*words).ok()
    [replay] = reports(file)[11:]
    assert (replay["id"], replay["batchId"], replay["numInputRows"]) == (last["id"], 10, last["numInputRows"])
    assert replay["runId"] != last["runId"]
    assert not {"latestOffset", "walCommit"} & set(replay["durationMs"])


@pytest.mark.parametrize("threads", [1, 2])
def test_a_read_reports_what_it_lost(kwire, broker, java, topic, tmp_path, threads):
    fill(java, topic, 10)
    java.delete_records(topic, 0, 4)
    kwire(
        *("read", "-b", broker.bootstrap, "-t", topic, "--failOnDataLoss=false", "--threads", threads),
        *("--startingOffsets", json.dumps({topic: {"0": 1}}), "--endingOffsets", json.dumps({topic: {"0": 8}})),
        *("--progress", tmp_path / "progress", "--metrics", tmp_path / "m.prom"),
    ).ok()
    [report] = reports(tmp_path / "progress")
    [lost] = report["sources"][0]["lostRanges"]
    assert (report["numInputRows"], lost["topic"], lost["fromOffset"], lost["untilOffset"]) == (4, topic, 1, 4)
    found = metrics(tmp_path / "m.prom")
    assert (found["kwire_rows_total"], found["kwire_lost_offsets_total"], found["kwire_lag_offsets"]) == (4, 3, 2)


def test_metrics_follow_the_lag_between_batches(kwire, java, stream, tmp_path):
    topic, file = java.create_topic(partitions=2), tmp_path / "m.prom"
    fill(java, topic, 3, 1)
    running = kwire.start(*stream, "-t", topic, "--metrics", file, "--trigger=processingTime=20d")
    wait_until(lambda: file.exists() and metrics(file)["kwire_batches_total"] == 1, "the first batch")
    before = metrics(file)
    assert (before["kwire_rows_total"], before["kwire_bytes_total"], before["kwire_lag_offsets"]) == (4, 40, 0)
    fill(java, topic, 0, 7)
    wait_until(lambda: metrics(file)["kwire_partition_lag_offsets", 1] == 7, "the lag to rise")
    assert metrics(file)["kwire_last_batch_timestamp_seconds"] == before["kwire_last_batch_timestamp_seconds"]
    assert running.stop().ok().stderr == ""
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.prom", "state"]


@pytest.mark.parametrize("option", ["progress", "metrics"])
@pytest.mark.parametrize("path", ["missing/file", ".", "-", ""])
def test_a_bad_path_fails_before_any_connection(kwire, refused, tmp_path, option, path):
    result = kwire("read", "-b", refused, "-t", "t", f"--{option}={path}", cwd=tmp_path)
    assert result.failure(2).startswith(f"kwire: {option}")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_costs_reports_and_no_rows(kwire, java, topic, stream):
    fill(java, topic, 5)
    result = kwire(*stream, NOW, "-t", topic, "--maxOffsetsPerTrigger=1", "--progress=/dev/full").ok()
    assert len(result.rows) == 5
    assert re.fullmatch(r"kwire: warning: progress: cannot write /dev/full: No space.*\n", result.stderr)


def test_kafkas_own_tool_shows_a_streams_lag(kwire, broker, java, stream):
    topic, group = java.create_topic(partitions=2), unique_name("g")
    fill(java, topic, 5, 3)
    running = kwire.start(
        *stream, "-t", topic, "--commitOffsets", "--kafka.group.id", group, "--maxOffsetsPerTrigger=2"
    )
    wait_until(lambda: committed(broker, group, topic) == 5, "a commit while the stream runs")
    running.wait_for_lines(8)
    assert running.stop().ok().stderr == ""
    fill(java, topic, 4, 0)
    tool = ["java", "-XX:TieredStopAtLevel=1", "-cp", kafka_script("classpath")]
    tool += ["org.apache.kafka.tools.consumer.group.ConsumerGroupCommand", "--bootstrap-server", broker.bootstrap]
    shown = subprocess.run([*tool, "--describe", "--group", group], capture_output=True, text=True, check=True).stdout
    rows = sorted(line.split()[1:6] for line in shown.splitlines() if line.startswith(group))
    assert rows == [[topic, "0", "5", "9", "4"], [topic, "1", "3", "3", "0"]]


def test_a_made_up_group_lasts_as_long_as_the_checkpoint(kwire, broker, java, topic, stream):
    fill(java, topic, 3)
    kwire(*stream, NOW, "-t", topic).ok()
    said = [kwire(*stream, NOW, "-t", topic, "--commitOffsets", "--groupIdPrefix=mine").ok().stderr for _ in range(2)]
    assert said[0] == said[1]
    [group] = re.findall(r"mine-[-0-9a-f]{36}", said[0])
    assert committed(broker, group, topic) == 3  # Though neither run had a batch.


def test_a_group_with_a_member_is_one_warning(kwire, broker, java, topic, stream):
    fill(java, topic, 20)
    group = unique_name("g")
    settings = {"bootstrap.servers": broker.bootstrap, "group.id": group, "enable.auto.commit": False}
    with closing(ck.Consumer(settings)) as member:
        member.subscribe([topic])
        wait_until(lambda: member.poll(0.1) or member.assignment(), "the member to join")
        result = kwire(*stream, NOW, "-t", topic, "--maxOffsetsPerTrigger=1", "--commitOffsets", f"-Xgroup.id={group}")
    assert len(result.ok().rows) == 20
    assert re.fullmatch(r"kwire: warning: commitOffsets: .*choose a kafka.group.id that no .*\n", result.stderr)
    assert committed(broker, group, topic) == ck.OFFSET_INVALID


def test_a_group_without_commit_offsets_is_left_alone(kwire, relay, java, topic):
    fill(java, topic, 1)
    result = kwire("stream", "-b", relay.address, "-t", topic, NOW, "--startingOffsets=earliest", "-Xgroup.id=g").ok()
    assert "kafka.group.id has no effect without commitOffsets" in result.stderr
    assert not {api for api, _ in relay.requests} & {OFFSET_COMMIT, FIND_COORDINATOR}


def on_terminal(kwire, *words, columns=80, term="xterm", rows_too=False):
    """What a run sends to a terminal."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    running = kwire.start(*words, env={"TERM": term}, stderr=theirs, **({"stdout": theirs} if rows_too else {}))
    os.close(theirs)
    sent = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # It ends with EIO.
        while piece := terminal.read(65536):
            sent += piece
    running.wait().ok()
    return sent.decode()


def left_on_screen(sent):
    return [line.rpartition("\r\x1b[K")[2] for line in sent.split("\r\n")]


@pytest.mark.parametrize("columns", [20, 80])
def test_the_live_line_fits_and_is_cleared(kwire, java, topic, stream, columns):
    fill(java, topic, 50)
    sent = on_terminal(kwire, *stream, NOW, "-t", topic, columns=columns)
    lines = sent.split("\r\x1b[K")[1:-1]
    assert re.match(r"\[ +\]   0%  0 rows  0 rows/s  lag 50" if columns == 80 else "  0%  0 rows", lines[0])
    assert max(map(len, lines)) < columns
    assert left_on_screen(sent) == [""]


def test_the_live_line_makes_room_for_rows_and_log_lines(kwire, java, topic, stream):
    java.produce(topic, [Record(value=b"x" * 50_000)] * 12)
    sent = on_terminal(kwire, *stream, NOW, "-t", topic, "-v", "--maxOffsetsPerTrigger=4", rows_too=True)
    *lines, last = left_on_screen(sent)
    assert "rows/s" in sent
    assert [json.loads(line)["offset"] for line in lines if not line.startswith("kwire: ")] == list(range(12))
    assert last == ""


def test_no_live_line_when_quiet_or_on_a_dumb_terminal(kwire, broker, java, topic):
    fill(java, topic, 1)
    assert on_terminal(kwire, "read", "-b", broker.bootstrap, "-t", topic, "-q") == ""
    assert on_terminal(kwire, "read", "-b", broker.bootstrap, "-t", topic, term="dumb") == ""


def test_a_deleted_topic_does_not_hold_up_the_groups_offsets(kwire, broker, java, stream):
    kept, gone, group = java.create_topic(), java.create_topic(), unique_name("g")
    words = (*stream, NOW, "--subscribePattern", f"{kept}|{gone}", "--failOnDataLoss=false")
    kwire(*words).ok()
    java.delete_topic(gone)
    wait_until(lambda: gone.encode() not in kwire("metadata", "-b", broker.bootstrap).stdout, "the topic to go")
    fill(java, kept, 3)
    result = kwire(*words, "--commitOffsets", "--kafka.group.id", group).ok()
    assert "commitOffsets" not in result.stderr
    assert committed(broker, group, kept) == 3


def test_a_loss_is_counted_once_however_its_range_is_cut(kwire, broker, java, topic, tmp_path):
    fill(java, topic, 30)
    java.delete_records(topic, 0, 25)
    kwire(
        *("read", "-b", broker.bootstrap, "-t", topic, "--startingOffsets", json.dumps({topic: {"0": 0}})),
        *("--failOnDataLoss=false", "--to=noop", "--threads=3", "--minPartitions=3", "--metrics", tmp_path / "m"),
    ).ok()
    assert metrics(tmp_path / "m")["kwire_lost_offsets_total"] == 25


def test_metrics_count_the_rows_of_a_batch_that_was_cut_short(kwire, java, topic, stream, tmp_path):
    fill(java, topic, 9)
    kwire(*stream, "-t", topic, "-c", 5, "--metrics", tmp_path / "m").ok()
    assert (metrics(tmp_path / "m")["kwire_rows_total"], metrics(tmp_path / "m")["kwire_batches_total"]) == (5, 0)


def test_metrics_may_not_replace_the_progress_file(kwire, refused, tmp_path):
    result = kwire("read", "-b", refused, "-t", "t", "--progress=file", "--metrics=file", cwd=tmp_path)
    assert "each needs its own" in result.failure(2)
