"""A stream's checkpoint: resuming, replaying, and never passing rows that were not written."""

import json
import os
import random
import re
import signal
import subprocess
import time

import pytest

from rig import Record, from_json_lines, wait_until

NOW = "--trigger=availableNow"


@pytest.fixture
def start(broker, kwire, topic, tmp_path):
    """Starts a stream of `topic`, from earliest, whose checkpoint is `tmp_path`."""
    common = ["-b", broker.bootstrap, "-t", topic, "--startingOffsets=earliest", "--checkpointLocation", tmp_path]
    return lambda *args, **options: kwire.start("stream", *common, *args, **options)


@pytest.fixture
def drain(start):
    return lambda *args, **options: start(NOW, *args, **options).wait()


def numbered(count, size=0):
    return [Record(value=b"%0*d" % (size, n)) for n in range(count)]


def files(checkpoint):
    return {str(file.relative_to(checkpoint)): file.read_bytes() for file in checkpoint.rglob("*") if file.is_file()}


def commits(checkpoint):
    return sorted(int(file.name) for file in checkpoint.glob("commits/[0-9]*"))


def test_the_files_are_sparks(java, drain, topic, tmp_path):
    java.produce(topic, numbered(5))
    drain().ok()
    found = {name: contents.decode() for name, contents in files(tmp_path).items() if "kwire/" not in name}
    assert re.fullmatch(r'\{"id":"[0-9a-f-]{36}"\}', found.pop("metadata"))
    stamp = json.loads(found["offsets/0"].splitlines()[1])["batchTimestampMs"]
    assert abs(stamp / 1000 - time.time()) < 60
    assert found == {
        "sources/0/0": f'\0v1\n{{"{topic}":{{"0":0}}}}',
        "offsets/0": f'v1\n{{"batchWatermarkMs":0,"batchTimestampMs":{stamp},"conf":{{}}}}\n{{"{topic}":{{"0":5}}}}',
        "commits/0": 'v1\n{"nextBatchWatermarkMs":0}',
    }


def test_a_stream_resumes_whatever_its_start_options_now_say(java, drain, topic, tmp_path):
    assert java.produce(topic, numbered(3)) == drain().ok().records
    before = files(tmp_path)
    assert drain().ok().stdout == b""
    assert files(tmp_path) == before
    written = java.produce(topic, numbered(2))
    assert drain("--startingOffsets=latest", f"--checkpointLocation=file://{tmp_path}").ok().records == written


def test_an_unfinished_batch_is_replayed_with_its_id_and_bounds(java, drain, topic, tmp_path):
    written = java.produce(topic, numbered(20))
    drain("--maxOffsetsPerTrigger=10").ok()
    (tmp_path / "commits/1").unlink()
    planned = files(tmp_path)["offsets/1"]
    written += java.produce(topic, numbered(4))
    result = drain("--maxOffsetsPerTrigger=3", "-v").ok()
    assert result.records == written[10:]
    assert re.findall(r"batch (\d+): (\d+) rows", result.stderr) == [("1", "10"), ("2", "3"), ("3", "1")]
    assert files(tmp_path)["offsets/1"] == planned


@pytest.mark.parametrize(("count", "committed"), [(0, []), (9, []), (10, [0]), (11, [0]), (25, [0, 1, 2])])
def test_max_rows_commits_only_whole_batches(java, start, drain, topic, tmp_path, count, committed):
    written = java.produce(topic, numbered(25))
    assert start("--maxOffsetsPerTrigger=10", "-c", count).wait().ok().records == written[:count]
    assert commits(tmp_path) == committed
    assert drain().ok().records == written[10 * len(committed) :]


def test_max_rows_commits_a_batch_that_has_only_a_marker_left(java, start, topic, tmp_path):
    written = java.produce(topic, numbered(3), transaction="commit")
    assert start("-c", 3).wait().ok().records == written
    assert commits(tmp_path) == [0]


def test_sigterm_inside_a_batch_does_not_commit_it(java, start, drain, topic, tmp_path):
    written = java.produce(topic, numbered(3000, size=1000))
    running = start(stdout=subprocess.PIPE)
    assert running.process.stdout.read(1)
    running.stop().ok()
    assert commits(tmp_path) == []
    assert drain().ok().records == written


@pytest.mark.parametrize("output", ["a full disk", "a closed pipe"])
@pytest.mark.parametrize("args", [[], ["-c", 2]])
def test_failed_output_leaves_the_checkpoint_where_it_was(java, drain, topic, tmp_path, output, args):
    java.produce(topic, numbered(3))
    drain().ok()
    written = java.produce(topic, numbered(3))
    if output == "a full disk":
        descriptor = os.open("/dev/full", os.O_WRONLY)
    else:
        reading_end, descriptor = os.pipe()
        os.close(reading_end)
    result = drain(*args, stdout=descriptor)
    os.close(descriptor)
    assert (result.status, result.stderr.count("\n")) == (1, 1)
    assert commits(tmp_path) == [0]
    assert drain().ok().records == written


def test_a_second_stream_is_refused_at_once(start, drain, tmp_path):
    first = start()
    wait_until(lambda: commits(tmp_path), "batch 0")
    second = drain()
    assert second.status == 1 and "in use" in second.stderr
    first.stop(signal.SIGKILL)
    drain().ok()


def test_a_damaged_checkpoint_is_named_and_left_alone(java, drain, topic, tmp_path):
    java.produce(topic, numbered(3))
    drain().ok()
    os.truncate(tmp_path / "offsets/0", 70)
    (tmp_path / "offsets/.1.abc.tmp").touch()
    before = files(tmp_path)
    result = drain()
    assert (result.status, result.stdout) == (1, b"")
    assert f"{tmp_path}/offsets/0" in result.stderr
    assert files(tmp_path) == before


def test_sigkill_at_random_moments_misses_no_record(java, start, drain, topic):
    java.add_partitions(topic, 3)
    written = java.produce(topic, [Record(b"%d" % n, b"v") for n in range(20_000)])
    chance = random.Random(1)
    seen, kills, batch = [], 30, 20
    for attempt in range(kills):
        running = start(f"--maxOffsetsPerTrigger={batch}")
        if attempt % 3:  # The others die while starting up.
            running.wait_for_lines(1)
        time.sleep(chance.uniform(0, 0.03))
        assert running.stop(signal.SIGKILL).status == -signal.SIGKILL, running.stderr
        seen += from_json_lines(running.stdout)
        written += java.produce(topic, numbered(1), settings={"linger.ms": 0})
    seen += drain().ok().records
    assert set(seen) == set(written)
    assert len(seen) - len(written) <= kills * (batch + 3), "a kill repeats one batch at most"
