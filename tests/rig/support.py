"""Small helpers for the rig and for tests."""

import contextlib
import os
import random
import socket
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


def free_port() -> int:
    """A loopback port below the ephemeral range, so that no outgoing connection takes it before its server does."""
    for port in random.sample(range(10000, 12000), 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no free port on loopback")


def tool(*command: object, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    """Runs a program and returns its output. What it says on standard error shows only if it fails."""
    result = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, env=os.environ | (env or {}))
    assert result.returncode == 0, f"{command[0]} failed:\n{(result.stdout + result.stderr).decode(errors='replace')}"
    return result.stdout


def kafka_script(*args: object) -> str:
    """Runs scripts/kafka and returns what it prints."""
    command = [str(TOP / "scripts/kafka"), *map(str, args)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
