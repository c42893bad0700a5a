"""Reads what `kwire doctor --json` prints."""

import json
from typing import Any

from .command import Result


def findings(result: Result, verdict: str | None = None) -> list[dict[str, Any]]:
    """All of them, or those with that verdict."""
    report = json.loads(result.stdout)
    assert report["ok"] == (result.status == 0)
    return [finding for finding in report["findings"] if verdict in (None, finding["verdict"])]


def only_failure(result: Result, status: int, step: str) -> str:
    """Fails the test unless just that step failed, and the run ended with `status`. Returns the message."""
    failed = findings(result, "failed")
    assert (result.status, [finding["step"] for finding in failed]) == (status, [step]), result.stdout.decode()
    assert result.stderr.endswith(f"kwire: {failed[0]['message']}\n")
    return str(failed[0]["message"])
