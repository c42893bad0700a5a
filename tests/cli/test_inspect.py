"""`kwire offsets`, `kwire lag` and `kwire checkpoint`."""

import json
from contextlib import closing

import confluent_kafka as ck
import pytest

from rig import Record, now_ms, unique_name, wait_until


@pytest.fixture
def filled(java):
    """A topic with 10 records in partition 0, and none in partition 1."""
    topic = java.create_topic(partitions=2)
    java.produce(topic, [Record(value=b"v", partition=0)] * 10)
    return topic


@pytest.fixture
def state(kwire, broker, filled, tmp_path):
    """The checkpoint of a stream that has read `filled` in two batches."""
    words = ("--trigger=availableNow", "--startingOffsets=earliest", "--maxOffsetsPerTrigger=5")
    kwire("stream", "-b", broker.bootstrap, "-t", filled, "--checkpointLocation", tmp_path / "state", *words).ok()
    return tmp_path / "state"


def cells(result):
    return [line.split() for line in result.ok().stdout.decode().splitlines()]


def column(result, key):
    return [row[key] for row in result.ok().rows[0]["partitions"]]


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_offsets_as_a_table(kwire, broker, java, filled):
    java.delete_records(filled, 0, 3)
    assert cells(kwire("offsets", "-b", broker.bootstrap, "-t", filled)) == [
        ["TOPIC", "PARTITION", "EARLIEST", "LATEST", "OFFSETS"],
        [filled, "0", "3", "10", "7"],
        [filled, "1", "0", "0", "0"],
        ["Total", "7"],
    ]


def test_offsets_by_pattern_and_by_assignment(kwire, broker, filled):
    offsets = ("offsets", "-b", broker.bootstrap, "--json")
    assert column(kwire(*offsets, "--subscribePattern", f"^{filled}$"), "latest") == [10, 0]
    row = {"topic": filled, "partition": 0, "earliest": 0, "latest": 10, "offsets": 10}
    assigned = kwire(*offsets, "--assign", json.dumps({filled: [0]})).ok()
    assert (assigned.rows, assigned.stderr) == ([{"partitions": [row], "totalOffsets": 10}], "")


def test_offsets_at_a_time(kwire, broker, java):
    topic, start = java.create_topic(partitions=2), now_ms()
    java.produce(topic, [Record(value=b"v", partition=n // 4, timestamp=start - n // 4 * 99 + n) for n in range(6)])
    result = kwire("offsets", "-b", broker.bootstrap, "-t", topic, "--startingTimestamp", start + 2, "--json")
    assert (column(result, "atTimestamp"), result.stderr) == ([2, None], "")


def test_a_checkpoints_lag_notes_what_is_gone(kwire, broker, java, filled, state):
    lag = ("lag", "-b", broker.bootstrap, "--checkpointLocation", state)
    java.produce(filled, [Record(value=b"v", partition=0)] * 4)
    assert cells(kwire(*lag))[1:] == [[filled, "0", "0", "10", "14", "4"], [filled, "1", *"0000"], ["Total", "4"]]
    java.delete_records(filled, 0, 12)
    aged, fine = column(kwire(*lag, "--json"), "note")
    assert (aged[:8], fine) == ("aged out", None)
    java.delete_topic(filled)
    gone = kwire(*lag, "--json")
    assert (column(gone, "committed"), column(gone, "lag")) == ([10, 0], [None, None])
    assert "gone" in column(gone, "note")[0]


def test_the_lag_of_another_clients_group(kwire, broker, filled):
    group = unique_name("g")
    lag = ("lag", "-b", broker.bootstrap, "-X", f"group.id={group}", "--json")
    assert f"group {group} has no offsets" in kwire(*lag).failure(2)
    with closing(ck.Consumer({"bootstrap.servers": broker.bootstrap, "group.id": group})) as consumer:
        consumer.commit(offsets=[ck.TopicPartition(filled, 0, 6)], asynchronous=False)
    assert column(kwire(*lag), "lag") == [4]
    assert column(kwire(*lag, "-t", filled), "note") == [None, "no position yet"]


def test_a_checkpoint_with_an_unfinished_batch(kwire, filled, state):
    (state / "commits/1").unlink()
    before = snapshot(state)
    result = kwire("checkpoint", state, "--json")
    [shown] = result.ok().rows
    assert shown["id"] == json.loads((state / "metadata").read_text())["id"]
    assert (shown["committedBatchId"], shown["unfinishedBatchId"]) == (0, 1)
    assert (column(result, "committed"), column(result, "planned")) == ([5, 0], [10, 0])
    assert cells(kwire("checkpoint", state))[-2:] == [[filled, "0", "5", "10"], [filled, "1", "0", "0"]]
    assert snapshot(state) == before


def test_a_checkpoint_can_be_seen_while_its_stream_runs(kwire, broker, java, filled, state):
    running = kwire.start("stream", "-b", broker.bootstrap, "-t", filled, "--checkpointLocation", state)
    java.produce(filled, [Record(value=b"v", partition=1)])
    wait_until(lambda: column(kwire("checkpoint", state, "--json"), "committed") == [10, 1], "the commit")
    running.stop().ok()


def test_a_damaged_checkpoint_is_named_and_left_alone(kwire, state):
    (state / "offsets/1").write_text("v1\n{")
    before = snapshot(state)
    assert str(state / "offsets/1") in kwire("checkpoint", state).failure(1)
    assert snapshot(state) == before


def test_what_is_no_checkpoint_does_not_become_one(kwire, tmp_path):
    for folder in (tmp_path / "missing", tmp_path):
        assert str(folder) in kwire("checkpoint", folder).failure(1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("offsets", "set one of subscribe"),
        ("lag", "Set one of checkpointLocation and kafka.group.id"),
        ("lag --checkpointLocation a -X group.id=g", "only one"),
        ("read -o beginning", "--startingOffsets"),
        ("stream -e", "--trigger availableNow"),
        ("read -p 0", "--assign"),
        ("read -J", "rows are JSON"),
    ],
)
def test_a_mistake_gets_its_remedy(kwire, refused, words, complaint):
    assert complaint in kwire(*words.split(), "-b", refused).failure(2)


def test_another_commands_option_is_said_to_have_no_effect(kwire, broker, topic):
    result = kwire("offsets", "-b", broker.bootstrap, "-t", topic, "--checkpointLocation=x").ok()
    assert result.stderr == "kwire: warning: checkpointLocation has no effect on kwire offsets\n"
    assert b"checkpointLocation" not in kwire("offsets", "--help").ok().stdout
