"""librdkafka as a peer, through confluent-kafka."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import confluent_kafka as ck

from .peer import Isolation, Peer, PeerError, Settings
from .record import Record, by_offset

TIMEOUT_S = 60


class Librdkafka(Peer):
    def __init__(self, bootstrap: str) -> None:
        super().__init__(bootstrap)
        self._config: dict[str, Any] = {"bootstrap.servers": bootstrap, "log_level": 3, "retry.backoff.ms": 20}
        self._transactions: dict[str, ck.Producer] = {}

    def offsets(
        self, topic: str, at: Literal["earliest", "latest"] = "latest", isolation: Isolation = "read_uncommitted"
    ) -> dict[int, int]:
        with self._consumer(topic, isolation) as (consumer, partitions):
            side = 0 if at == "earliest" else 1
            return {p.partition: consumer.get_watermark_offsets(p, TIMEOUT_S)[side] for p in partitions}

    def consume(self, topic: str, isolation: Isolation = "read_uncommitted") -> list[Record]:
        records = []
        with self._consumer(topic, isolation) as (consumer, partitions):
            consumer.assign(partitions)
            unfinished = {p.partition for p in partitions}
            deadline = time.monotonic() + TIMEOUT_S
            while unfinished:
                message = consumer.poll(max(0, deadline - time.monotonic()))
                if message is None:
                    raise PeerError(f"did not reach the end of {topic}, partitions {unfinished}")
                error = message.error()
                if error is None:
                    record = Record(message.key(), message.value(), message.headers() or ())
                    records.append(placed(record, message))
                elif error.code() == ck.KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    raise PeerError(error)
        return by_offset(records)

    def _send(self, topic: str, records: list[Record], config: Settings) -> list[Record]:
        defaults = {"partitioner": "murmur2_random", "queue.buffering.max.messages": 0}
        producer = ck.Producer(self._config | defaults | dict(config))
        if "transactional.id" in config:
            producer.init_transactions(TIMEOUT_S)
            producer.begin_transaction()
            self._transactions[str(config["transactional.id"])] = producer
        producer.list_topics(topic, TIMEOUT_S)  # Otherwise the first lookup waits for a one-second timer.
        written = list(records)
        errors = []

        def delivered(index: int, error: ck.KafkaError | None, message: ck.Message) -> None:
            if error:
                errors.append(error)
            written[index] = placed(records[index], message)

        for index, record in enumerate(records):
            producer.produce(
                topic,
                key=record.key,
                value=record.value,
                headers=list(record.headers),
                partition=-1 if record.partition is None else record.partition,
                timestamp=record.timestamp or 0,
                on_delivery=partial(delivered, index),
            )
        if producer.flush(TIMEOUT_S) or errors:
            raise PeerError(errors[0] if errors else "delivery timed out")
        return written

    def _end(self, transactional_id: str, commit: bool) -> None:
        producer = self._transactions.pop(transactional_id)
        (producer.commit_transaction if commit else producer.abort_transaction)(TIMEOUT_S)

    @contextmanager
    def _consumer(self, topic: str, isolation: Isolation) -> Iterator[tuple[ck.Consumer, list[ck.TopicPartition]]]:
        config = {
            "group.id": "unused",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "check.crcs": True,
            "fetch.wait.max.ms": 10,
            "isolation.level": isolation,
        }
        with closing(ck.Consumer(self._config | config)) as consumer:
            metadata = consumer.list_topics(topic, TIMEOUT_S).topics[topic]
            if metadata.error:
                raise PeerError(metadata.error)
            yield consumer, [ck.TopicPartition(topic, number, ck.OFFSET_BEGINNING) for number in metadata.partitions]


def placed(record: Record, message: ck.Message) -> Record:
    kind, timestamp = message.timestamp()
    where = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
    return replace(record, **where, timestamp=timestamp, timestamp_type=kind - 1)  # librdkafka counts from "none".
