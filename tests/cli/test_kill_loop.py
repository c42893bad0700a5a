"""SIGKILL at random moments of a stream to `json:DIR`, while records keep arriving: each ends up there once."""

import json
import random
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager

import pytest
from confluent_kafka import Producer

from rig import wait_until

PARTITIONS = 4
BACKLOG = 6000  # Records that wait for each run, so that a kill finds it at work.


class Feeder:
    """Writes numbered records, skewed towards partition 0, and notes where the broker put each."""

    def __init__(self, bootstrap, topic):
        self.stored = {}
        self._producer = Producer({"bootstrap.servers": bootstrap, "enable.idempotence": True, "batch.size": 16384})
        self._topic = topic
        self._sent = 0
        self._lock = threading.Lock()

    def send(self, count):
        with self._lock:
            for number in range(self._sent, self._sent + count):
                partition = max(0, number % (PARTITIONS + 3) - 3)
                self._producer.produce(self._topic, b"%d" % number, partition=partition, on_delivery=self._note)
            self._sent += count
            assert self._producer.flush(60) == 0
            assert len(self.stored) == self._sent

    def _note(self, error, message):
        if not error:
            self.stored[message.partition(), message.offset()] = message.value().decode()

    @contextmanager
    def trickling(self):
        def trickle():
            while not done.wait(0.01):
                self.send(7)

        done = threading.Event()
        thread = threading.Thread(target=trickle)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


class Visible:
    """What a reader of the folder sees. A file is parsed again only if it has changed."""

    def __init__(self, folder):
        self.rows = {}
        self._folder = folder
        self._files = {}

    def check(self):
        files = {}
        for file in self._folder.rglob("*"):
            if file.is_file() and not any(part[0] in "._" for part in file.relative_to(self._folder).parts):
                stat = file.stat()
                files[file] = (stat.st_ino, stat.st_size, stat.st_mtime_ns)
        if not self._files.items() <= files.items():
            self.rows, self._files = {}, {}
        for file in files.keys() - self._files.keys():
            self._add(file)
        self._files = files

    def _add(self, file):
        data = file.read_bytes()
        assert not data or data.endswith(b"\n"), f"{file} ends in a cut row"
        for row in map(json.loads, data.splitlines()):
            place = (row["partition"], row["offset"])
            assert place not in self.rows, f"{file} repeats {place}"
            self.rows[place] = row["value"]


def newest(log):
    return max((int(file.name) for file in log.glob("[0-9]*")), default=-1)


def changing_options(rng):
    threads = f"--threads={rng.randint(1, 4)}"
    if rng.random() < 0.25:
        return "realTime", [threads, f"--trigger=realTime={rng.choice([20, 50, 200])}ms"]
    limit = f"--maxOffsetsPerTrigger={rng.choice([200, 700, 3000])}"
    return "batches", [threads, limit, f"--minPartitions={rng.randint(1, 12)}"]


@pytest.mark.parametrize("kills", [15, pytest.param(200, marks=[pytest.mark.long, pytest.mark.timeout(1200)])])
def test_every_record_is_there_once(broker, java, kwire, tmp_path, kills):
    seed = random.randrange(2**32)
    print("seed", seed)
    rng = random.Random(seed)
    topic = java.create_topic(partitions=PARTITIONS)
    checkpoint, out = tmp_path / "checkpoint", tmp_path / "out"
    stream = ["stream", "-b", broker.bootstrap, "-t", topic, "--startingOffsets=earliest"]
    stream += ["--checkpointLocation", checkpoint, f"--to=json:{out}"]
    feeder, visible, landed = Feeder(broker.bootstrap, topic), Visible(out), Counter()

    def state():
        """It changes with each step of a batch: a file appears or is renamed."""
        return newest(checkpoint / "offsets"), newest(checkpoint / "commits"), sorted(out.rglob("*"))

    def kill_one_run(options):
        before = state()
        running = kwire.start(*stream, *options)
        # Start-up takes longer than a batch, so most kills wait for it to be over. The rest hit the recovery.
        if rng.random() < 0.9:
            wait_until(lambda: state() != before or running.process.poll() is not None, "the stream to begin")
        time.sleep(rng.uniform(0, 0.04))
        result = running.stop(signal.SIGKILL)
        assert result.status == -signal.SIGKILL, f"it ended by itself, with {options}:\n{result.stderr}"
        planned, committed, files = after = state()
        if after == before:
            return "before any work"
        unfinished = planned > committed or any(file.name[0] == "." and file not in before[2] for file in files)
        return "inside a batch" if unfinished else "between batches"

    with feeder.trickling():
        for _ in range(kills):
            feeder.send(max(0, BACKLOG - (len(feeder.stored) - len(visible.rows))))
            mode, options = changing_options(rng)
            landed[kill_one_run(options)] += 1
            landed[mode] += 1
            seen = len(visible.rows)
            visible.check()
            assert len(visible.rows) >= seen, "rows that a reader has seen are gone"

    print(dict(landed), len(visible.rows), "of", len(feeder.stored), "rows were out before the last run")
    assert visible.rows, "the killed runs published nothing"
    kwire(*stream, "--trigger=availableNow").ok()
    final = Visible(out)
    final.check()
    assert final.rows == feeder.stored
    assert landed["inside a batch"] + landed["between batches"] > kills / 2, landed
    assert landed["inside a batch"] > kills / 4, landed


def test_a_stream_that_nobody_stops_reads_to_the_end(broker, java, kwire):
    """Each batch ends with its threads waking the query, which must not take that for a signal to stop."""
    topic = java.create_topic(partitions=PARTITIONS)
    Feeder(broker.bootstrap, topic).send(2000)
    options = ["--startingOffsets=earliest", "--trigger=availableNow", "--maxOffsetsPerTrigger=10", "--threads=3"]
    assert len(kwire("stream", "-b", broker.bootstrap, "-t", topic, *options).ok().rows) == 2000
