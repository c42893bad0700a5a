"""The losses that names and offsets do not show: a topic, a log or a cluster that is not the one it was."""

import os
import signal
import time
from contextlib import closing

import pytest

from rig import Cluster, Record, by_offset, wait_until

LENIENT = "--failOnDataLoss=false"


@pytest.fixture
def drain(kwire, tmp_path):
    options = ["--startingOffsets=earliest", "--trigger=availableNow", "--checkpointLocation", tmp_path / "state"]
    return lambda cluster, *args: kwire("stream", "-b", cluster.bootstrap, *options, *args)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.needs_kafka("2.8", "topic ids")
def test_a_re_created_topic_that_has_outgrown_the_checkpoint(broker, java, drain, topic, tmp_path, threads):
    args = [broker, "-t", topic, "--threads", threads]
    java.produce(topic, [Record(value=b"v")] * 3)
    drain(*args).ok()
    java.delete_topic(topic)
    written = java.produce(java.create_topic(topic), [Record(value=b"v")] * 8)
    assert "from 3 on: the topic was deleted and created again" in drain(*args).failure(5)
    assert drain(*args, LENIENT).ok().records == written
    (tmp_path / "state/commits/1").unlink()
    assert drain(*args, LENIENT).ok().records == written
    assert drain(*args).ok().stdout == b""


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.needs_kafka("2.8", "topic ids")
def test_a_running_stream_reads_each_partition_of_a_new_topic_once(broker, java, kwire, tmp_path, threads):
    def fill(*counts):
        return java.produce(topic, [Record(value=b"v", partition=p) for p, n in enumerate(counts) for _ in range(n)])

    topic = java.create_topic(partitions=3)
    fill(1, 1, 2)
    options = ["--startingOffsets=earliest", LENIENT, "--checkpointLocation", tmp_path, "--threads", threads]
    running = kwire.start("stream", "-b", broker.bootstrap, "-t", topic, *options)
    wait_until((tmp_path / "commits/0").exists, "batch 0")
    time.sleep(1.1)  # Lets the threads' metadata age, so that they find out in different ways.
    running.process.send_signal(signal.SIGSTOP)
    java.delete_topic(topic)
    java.create_topic(topic, partitions=3)
    written = fill(3, 3, 6)
    running.process.send_signal(signal.SIGCONT)
    wait_until((tmp_path / "commits/1").exists, "batch 1")
    written += fill(1, 1, 1)
    running.wait_for_lines(4 + len(written))
    assert by_offset(running.stop().ok().records[4:]) == by_offset(written)


def test_a_dropped_partition_has_another_name_with_a_group(broker, java, drain, topic):
    drain(broker, "-t", f"{topic},{java.create_topic()}").ok()
    result = drain(broker, "-t", topic, "--kafka.group.id=g")
    assert result.status == 5 and "KAFKA_DATA_LOSS.PARTITIONS_DELETED_AND_GROUP_ID_CONFIG_PRESENT" in result.stderr


@pytest.mark.long
def test_a_truncated_log_and_another_cluster(broker, java, java_for, kwire, drain, tmp_path):
    def produce(topic, count):
        return [peer.produce(topic, [Record(value=b"%d" % n)])[0] for n in range(count)]

    with closing(Cluster(tmp_path / "kafka")) as cluster:
        peer = java_for(cluster)
        short, long = peer.create_topic(), peer.create_topic()
        produce(short, 6)
        produce(long, 6)
        both = ["-t", f"{short},{long}"]
        drain(cluster, *both).ok()
        running = kwire.start("stream", "-b", cluster.bootstrap, "-t", long, "--startingOffsets=earliest", LENIENT)
        running.wait_for_lines(6)

        cluster.node("kill", 1)
        for topic in short, long:
            os.truncate(cluster.segments(topic)[0], sum(batch.size for batch in cluster.batches(topic)[:3]))
        cluster.node("start", 1)
        regrown = produce(long, 5)
        written = produce(short, 1) + regrown
        assert [record.offset for record in written] == [3, 3, 4, 5, 6, 7]

        running.wait_for_lines(11)
        assert running.stop().ok().records[6:] == regrown
        assert f"PARTITION_OFFSET_CHANGED: partition {short}-0 has lost offsets 3 to 5" in drain(
            cluster, *both
        ).failure(5)
        lenient = drain(cluster, *both, LENIENT, "--threads=2").ok()
        assert f"{long}-0 has lost offsets 3 to 5" in lenient.stderr
        assert sorted(lenient.records, key=written.index) == written

        java.create_topic(short)
        java.create_topic(long)
        assert "on another cluster" in drain(broker, *both).failure(5)
        assert drain(cluster, *both).ok().stdout == b""
