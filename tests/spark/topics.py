"""The topics that the cases share, each made on first use. No case changes them."""

import time
from functools import cached_property

from rig import Record, now_ms, unique_name, wait_until

T0 = now_ms() - 3_600_000


def fill(java, topic, *counts, **options):
    """Adds that many records to each partition. The nth of a partition is stamped n seconds after T0."""
    records = [
        Record(key=b"k%d" % n, value=unique_name("v").encode(), partition=partition, timestamp=T0 + 1000 * n)
        for partition, count in enumerate(counts)
        for n in range(count)
    ]
    return java.produce(topic, records, **options)


def filled(java, *counts, name=None):
    topic = java.create_topic(name, partitions=len(counts))
    fill(java, topic, *counts)
    return topic


def recreate(java, topic, *counts):
    java.delete_topic(topic)
    return filled(java, *counts, name=topic)


class Topics:
    def __init__(self, java):
        self._java = java

    @cached_property
    def skewed(self):
        return filled(self._java, 925, 1018, 598, 383)

    @cached_property
    def lopsided(self):
        return filled(self._java, 100, 50, 1, 0)

    @cached_property
    def rounding(self):
        """At 100 offsets a batch, the first share is 28.999999999999996."""
        return filled(self._java, 290, 710)

    @cached_property
    def small(self):
        return filled(self._java, 30, 20, 10)

    @cached_property
    def empty(self):
        return self._java.create_topic(partitions=2)

    @cached_property
    def family(self):
        """The name of a topic of 3 records. With "-eu" after it there is one of 4 and 5, with "x_" before it of 6."""
        name = filled(self._java, 3)
        filled(self._java, 4, 5, name=f"{name}-eu")
        filled(self._java, 6, name=f"x_{name}")
        return name

    @cached_property
    def awkward(self):
        """Nulls, empties, bytes that are no text, repeated headers and times out of order, once in each codec."""
        topic = self._java.create_topic()
        records = [
            Record(key=None, value=b"no key", timestamp=T0 + 5000),
            Record(key=b"tombstone", value=None, timestamp=T0 + 1),
            Record(key=b"", value=b"", headers=[("", b"")], timestamp=T0 + 9000),
            Record(key=b"\xff\x00", value=bytes(range(256)), headers=[("b", b"\xfe"), ("a", None), ("b", b"2")]),
            Record(key='é"\\\n'.encode(), value="\u2028😀".encode(), headers=[("ключ", "é".encode())]),
        ]
        for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
            self._java.produce(topic, records, codec=codec)
        return topic

    @cached_property
    def broker_stamped(self):
        topic = self._java.create_topic(configs={"message.timestamp.type": "LogAppendTime"})
        fill(self._java, topic, 5)
        return topic

    @cached_property
    def compacted(self):
        """Of 41 offsets, 0 to 4 and 35 to 40 are left."""
        settings = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
        topic = self._java.create_topic(configs=settings)
        stamp = now_ms()
        keys = [b"%d" % (n if n < 5 else 5 + n % 5) for n in range(40)]
        self._java.produce(topic, [Record(key=key, value=b"%d" % n, timestamp=stamp) for n, key in enumerate(keys)])
        time.sleep(0.3)
        self._java.produce(topic, [Record(key=b"rolls the segment", value=b"")])
        wait_until(lambda: len(self._java.consume(topic)) == 11, "compaction")
        return topic

    @cached_property
    def transactional(self):
        """In partition 0: 5 committed, 12 aborted, 3 plain, 2 committed, 4 open, 1 plain. Partition 1 ends aborted."""
        topic = self._java.create_topic(partitions=2)
        fill(self._java, topic, 5, 2, transaction="commit")
        fill(self._java, topic, 12, 3, transaction="abort")
        fill(self._java, topic, 3)
        fill(self._java, topic, 2, transaction="commit")
        fill(self._java, topic, 4, transaction="open")
        fill(self._java, topic, 1)
        return topic

    @cached_property
    def trimmed(self):
        """Two partitions of 30 offsets. The first has lost those below 20."""
        topic = filled(self._java, 30, 30)
        self._java.delete_records(topic, 0, 20)
        return topic
