"""kwire metadata, against what the Java client and the broker's files say."""

import re

import pytest

from rig import unique_name


@pytest.mark.needs_kafka("2.8", "topic ids")
def test_json_matches_the_cluster(kwire, broker, java):
    topic = java.create_topic(partitions=3)
    [cluster] = kwire("metadata", "-b", broker.bootstrap, "-t", topic, "--json").ok().rows

    data = broker.folder / "node1/data"
    assert f"cluster.id={cluster['clusterId']}\n" in (data / "meta.properties").read_text()
    assert [f"{node['host']}:{node['port']}" for node in cluster["brokers"]] == [broker.bootstrap]
    [found] = cluster["topics"]
    assert (found["name"], found["internal"]) == (topic, False)
    assert {p["partition"]: p["leader"] for p in found["partitions"]} == java.leaders(topic)
    assert all(p["replicas"] == p["inSync"] == [1] for p in found["partitions"])
    assert (data / f"{topic}-0/partition.metadata").read_text().split()[-1] == found["id"]


def test_table_has_a_row_for_each_partition_of_the_picked_topics(kwire, broker, java):
    one, two, other = java.create_topic(), java.create_topic(partitions=2), java.create_topic()
    result = kwire("metadata", "-b", broker.bootstrap, "--subscribe", f" {two} ,,{one}").ok()
    rows = [line.split() for line in result.stdout.decode().splitlines()]
    assert ["1", *broker.bootstrap.split(":"), "-"] in rows
    assert rows[-3:] == sorted([name, number, "1", "1", "1"] for name, number in [(one, "0"), (two, "0"), (two, "1")])
    assert other.encode() not in result.stdout
    assert result.stderr == ""


def test_every_topic_is_shown_by_default(kwire, broker, java, topic):
    [cluster] = kwire("metadata", "-b", broker.bootstrap, "--json").ok().rows
    assert {found["name"] for found in cluster["topics"] if not found["internal"]} == java.topics() >= {topic}


def test_a_missing_topic_is_status_2_and_is_not_created(kwire, broker, java):
    missing = unique_name("missing")
    result = kwire("metadata", "-b", broker.bootstrap, "-t", missing)
    assert (result.status, result.stdout) == (2, b"")
    assert missing in result.stderr
    assert missing not in java.topics()


def test_a_full_disk_is_status_1(kwire, broker):
    with open("/dev/full", "wb") as full:
        result = kwire("metadata", "-b", broker.bootstrap, stdout=full)
    assert result.status == 1
    assert re.fullmatch(r"kwire: cannot write to standard output: No space left.*\n", result.stderr)


def test_a_rack_stays_text(kwire, start_cluster):
    cluster = start_cluster("--set", r'broker.rack=a"\\\u001b\u00e9')
    [shown] = kwire("metadata", "-b", cluster.bootstrap, "--json").ok().rows
    assert shown["brokers"][0]["rack"] == 'a"\\\x1bé'
    assert 'a"\\?é\n'.encode() in kwire("metadata", "-b", cluster.bootstrap).ok().stdout
