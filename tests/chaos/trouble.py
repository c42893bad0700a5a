"""What is done to the cluster and its connections, and the records that are fed in meanwhile."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from rig import PeerError, numbered, wait_until

NODES = (1, 2, 3)
PARTITIONS = 6
PATIENCE_S = 300

# Some pauses outlast a request and some do not.
REQUEST_TIMEOUT_S = 3
SETTINGS = ("-X", f"request.timeout.ms={REQUEST_TIMEOUT_S * 1000}", "--startupTimeout=2m", "-v")


def addresses(relays):
    return ",".join(relay.address for relay in relays)


def newest(log):
    """The last batch in a checkpoint's `offsets` or `commits`, or -1."""
    return max((int(file.name) for file in log.glob("[0-9]*")), default=-1)


def require_alive(running):
    status = running.process.poll()
    assert status is None, f"{running.process.args} ended with status {status}:\n{running.stderr[-5000:]}"


class Failures:
    """Each method does one thing to the cluster, undoes it and waits until every replica is in sync again."""

    def __init__(self, cluster, java, topics, rng):
        self.counts = Counter()
        self._cluster, self._java, self._topics = cluster, java, topics
        self._rng = random.Random(rng.random())

    @property
    def of_brokers(self):
        return self.counts.total() - self.counts["reassignment"]

    def schedule(self, **times):
        """The methods named, each so many times, shuffled."""
        steps = [getattr(self, name) for name, count in times.items() for _ in range(count)]
        self._rng.shuffle(steps)
        return steps

    def kill(self):
        self._interrupt(self._pick()[2], "kill", "start", self._rng.uniform(0, REQUEST_TIMEOUT_S))
        self.counts["SIGKILL"] += 1

    def pause(self):
        self._interrupt(self._pick()[2], "pause", "resume", self._rng.uniform(0.5, 2.5) * REQUEST_TIMEOUT_S)
        self.counts["SIGSTOP"] += 1

    def roll(self):
        for node in self._rng.sample(NODES, len(NODES)):
            self._interrupt(node, "stop", "start", 0)
            self.counts["rolling restart"] += 1

    def reassign(self):
        """With no fourth node to move to, the leader loses its replica and then copies the whole log back."""
        topic, partition, leader = self._pick()
        others = [node for node in NODES if node != leader]
        self._rng.shuffle(others)
        self._java.reassign(topic, partition, others)
        self._java.reassign(topic, partition, [*others, leader])
        self._await_health()
        self.counts["reassignment"] += 1

    def _pick(self):
        """A partition and its leader, so that no failure hits a node that kwire has no use for."""
        topic, partition = self._rng.choice(self._topics), self._rng.randrange(PARTITIONS)
        while (leader := self._java.leaders(topic)[partition]) not in NODES:
            time.sleep(0.1)
        return topic, partition, leader

    def _interrupt(self, node, fault, cure, seconds):
        self._cluster.node(fault, node)
        time.sleep(seconds)
        self._cluster.node(cure, node)
        self._await_health()

    def _await_health(self):
        def healthy():
            time.sleep(0.2)
            with suppress(PeerError):
                return all(self._java.in_sync(topic) == [len(NODES)] * PARTITIONS for topic in self._topics)
            return False

        wait_until(healthy, "every replica to be in sync", PATIENCE_S)


class Cuts:
    """Cuts connections in the middle of a frame: for each API and direction, about once in `interval` seconds.

    Going by the clock gives a rare request, such as the end of a transaction, as many cuts as Produce gets.
    """

    def __init__(self, relays, rng, interval):
        self.counts = Counter()
        self._rng, self._interval, self._due = random.Random(rng.random()), interval, {}
        for relay in relays:
            for api in range(30):
                for direction in ("request", "reply"):
                    relay.tamper(partial(self._cut, api, direction), api, direction=direction)

    def _cut(self, api, direction, frame):
        now = time.monotonic()
        later = now + self._rng.expovariate(1 / self._interval)
        if now < self._due.setdefault((api, direction), later):
            return frame, False
        self._due[api, direction] = later
        self.counts[direction] += 1
        return frame[: self._rng.randrange(1, len(frame))], True


class Feeder:
    """Feeds `kwire write -K:` numbered values under a thousand keys."""

    TICK_S = 0.01

    def __init__(self, writer):
        self.fed = 0
        self._writer = writer

    def feed(self, count):
        for start in range(self.fed, self.fed + count, 10_000):
            values = numbered(min(10_000, self.fed + count - start), size=40, start=start)
            self._writer.write(b"".join(b"%s:%s\n" % (value[6:9], value) for value in values))
        self.fed += count

    @contextmanager
    def flowing(self, pace):
        """Feeds `pace()` records a second in the background."""
        done = threading.Event()

        def flow():
            owed, then = 0.0, time.monotonic()
            while not done.wait(self.TICK_S):
                now = time.monotonic()
                count, owed = divmod(owed + pace() * min(now - then, 1), 1)
                then = now
                self.feed(int(count))

        with ThreadPoolExecutor() as pool:
            flowed = pool.submit(flow)
            try:
                yield
            except BaseException:
                self._writer.process.kill()  # Or a full pipe would hold the thread.
                raise
            finally:
                done.set()
            flowed.result()
