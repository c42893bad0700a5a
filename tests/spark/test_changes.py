"""Streams whose topics change between runs. Each engine goes on from its own checkpoint."""

import pytest

from .engines import agree, both_lose
from .topics import fill, filled

pytestmark = pytest.mark.long


def from_earliest(topics, **options):
    return {"subscribe": topics, "startingOffsets": "earliest"} | options


def test_a_restart_ignores_the_start_and_takes_the_new_maximum(both, java):
    topic = filled(java, 5, 5)
    agree(both.stream({"subscribe": topic}), 0)
    fill(java, topic, 9, 4)
    agree(both.stream(from_earliest(topic, maxOffsetsPerTrigger=6)), 13)


def test_new_partitions_and_topics_start_at_earliest(both, java):
    topic = filled(java, 5)
    options = {"subscribePattern": topic, "maxOffsetsPerTrigger": 10}
    agree(both.stream(options), 0)
    java.add_partitions(topic, 3)
    fill(java, topic, 2, 9, 0)
    filled(java, 7, name=f"{topic}-new")
    agree(both.stream(options), 18)


@pytest.mark.parametrize(("outcome", "rows"), [("commit", 6), ("abort", 2)])
def test_a_stream_waits_at_an_open_transaction(both, java, outcome, rows):
    topic = filled(java, 3)
    fill(java, topic, 4, transaction="open")
    fill(java, topic, 2)
    options = from_earliest(topic) | {"kafka.isolation.level": "read_committed"}
    agree(both.stream(options), 3)
    java.end_transaction(topic, outcome)
    agree(both.stream(options), rows)


def test_records_deleted_between_runs(both, java):
    topic = filled(java, 5, 5)
    agree(both.stream(from_earliest(topic)), 10)
    fill(java, topic, 10, 3)
    java.delete_records(topic, 0, 11)
    for _ in range(2):
        both_lose(both.stream(from_earliest(topic)), "COULD_NOT_READ_OFFSET_RANGE")
    agree(both.stream(from_earliest(topic, failOnDataLoss=False)), 7)


@pytest.mark.parametrize(
    ("options", "name"),
    [({}, "PARTITIONS_DELETED"), ({"kafka.group.id": "g"}, "PARTITIONS_DELETED_AND_GROUP_ID_CONFIG_PRESENT")],
)
def test_a_topic_leaves_the_subscription(both, java, options, name):
    kept, dropped = filled(java, 2), filled(java, 3)
    agree(both.stream(from_earliest(f"{kept},{dropped}")), 5)
    fill(java, kept, 4)
    both_lose(both.stream(from_earliest(kept) | options), name)
    agree(both.stream(from_earliest(kept, failOnDataLoss=False)), 4)


def test_a_matching_topic_is_deleted(both, java):
    topic = filled(java, 2)
    doomed = filled(java, 3, name=f"{topic}-doomed")
    options = {"subscribePattern": topic, "startingOffsets": "earliest"}
    agree(both.stream(options), 5)
    java.delete_topic(doomed)
    fill(java, topic, 4)
    both_lose(both.stream(options), "PARTITIONS_DELETED")
    agree(both.stream(options | {"failOnDataLoss": False}), 4)


def test_a_topic_that_has_lost_records_joins_the_subscription(both, java, topics):
    topic = filled(java, 2)
    agree(both.stream(from_earliest(topic)), 2)
    wider = f"{topic},{topics.trimmed}"
    both_lose(both.stream(from_earliest(wider)), "ADDED_PARTITION_DOES_NOT_START_FROM_OFFSET_ZERO")
    agree(both.stream(from_earliest(wider, failOnDataLoss=False)), 40)
