"""Small helpers for the rig and for tests."""

import os
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kwire"


def unique_name(prefix: str = "t") -> str:
    """A name that no other test uses, for a topic, a group or a transaction."""
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


def wait_until(done: Callable[[], object], what: str, timeout: float = 60) -> None:
    """Polls until `done()` is true. `what` completes the sentence "waited for ..."."""
    deadline = time.monotonic() + timeout
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)


def kafka_script(*args: object) -> str:
    """Runs scripts/kafka and returns what it prints."""
    command = [str(TOP / "scripts/kafka"), *map(str, args)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
