"""The rig's record type, and its form as a JSON row of the kwire command."""

from __future__ import annotations

import base64
import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

Header = tuple[str, bytes | None]
Row = dict[str, Any]

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Record:
    """One record. To produce, leave at None what the client should choose; a record read back has every field.

    None is a null key or value, which differs from b"". `timestamp` is in epoch milliseconds: keep it near
    `now_ms()`, since brokers refuse the future and expire the past. `timestamp_type` is 0 for CreateTime and 1 for
    LogAppendTime.
    """

    key: bytes | None = None
    value: bytes | None = None
    headers: Sequence[Header] = ()
    timestamp: int | None = None
    partition: int | None = None
    topic: str | None = None
    offset: int | None = None
    timestamp_type: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "headers", tuple((name, value) for name, value in self.headers))

    def to_row(self) -> Row:
        """The row that `kwire write` takes for this record."""
        row = encode("key", self.key) | encode("value", self.value)
        if self.headers:
            row["headers"] = [{"key": name} | encode("value", value) for name, value in self.headers]
        placement = {"topic": self.topic, "partition": self.partition, "timestamp": self.timestamp}
        return row | {name: value for name, value in placement.items() if value is not None}

    @staticmethod
    def from_row(row: Row) -> Record:
        """The record in a row that `kwire read` printed. All seven columns must be there."""
        moment = datetime.strptime(row["timestamp"], "%Y-%m-%dT%H:%M:%S.%f%z")
        return Record(
            key=decode(row, "key"),
            value=decode(row, "value"),
            headers=[(header["key"], decode(header, "value")) for header in row.get("headers") or ()],
            timestamp=(moment - EPOCH) // timedelta(milliseconds=1),
            partition=row["partition"],
            topic=row["topic"],
            offset=row["offset"],
            timestamp_type=row["timestampType"],
        )


def encode(name: str, data: bytes | None) -> Row:
    if data is None:
        return {name: None}
    try:
        return {name: data.decode()}
    except UnicodeDecodeError:
        return {name: base64.b64encode(data).decode(), f"{name}Encoding": "base64"}


def decode(row: Row, name: str) -> bytes | None:
    text: str | None = row[name]
    if text is None:
        return None
    return base64.b64decode(text, validate=True) if row.get(f"{name}Encoding") == "base64" else text.encode()


def to_json_lines(records: Iterable[Record]) -> bytes:
    """Input for `kwire write`."""
    return "".join(json.dumps(record.to_row(), ensure_ascii=False) + "\n" for record in records).encode()


def numbered(count: int, size: int = 100, start: int = 0) -> list[bytes]:
    """Values of `size` bytes that sort in their own order, so that a loss, a repeat or a swap shows."""
    return [(b"%09d" % number).ljust(size, b".") for number in range(start, start + count)]


def to_lines(values: Iterable[bytes]) -> bytes:
    """Input for `kwire write --format lines`."""
    return b"".join(value + b"\n" for value in values)


def values_of(records: Iterable[Record]) -> list[bytes | None]:
    return [record.value for record in records]


def from_json_lines(output: bytes) -> list[Record]:
    """The records in the output of `kwire read` or `kwire stream`."""
    return [Record.from_row(json.loads(line)) for line in output.splitlines()]


def by_offset(records: Iterable[Record]) -> list[Record]:
    """Sorted by topic, partition and offset, since partitions arrive in any order."""
    return sorted(records, key=lambda record: (record.topic, record.partition, record.offset))


def contents(records: Iterable[Record]) -> list[tuple[bytes | None, bytes | None, Sequence[Header]]]:
    """Keys, values and headers alone, to compare what was sent with what was stored."""
    return [(record.key, record.value, record.headers) for record in records]


def now_ms() -> int:
    return time.time_ns() // 1_000_000
