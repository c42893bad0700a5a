"""Runs the kwire command: $KWIRE, or else build/kwire."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .record import Record, Row, from_json_lines
from .support import TOP, wait_until

# Sanitizers exit with 1 by default, which a test of a failure would take for the command's own status.
SANITIZER_STATUS = 99
CRASHES = (SANITIZER_STATUS, -signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE)


@dataclass(frozen=True)
class Result:
    """A finished run. `status` is minus the signal's number if one killed it."""

    status: int
    stdout: bytes
    stderr: str

    def ok(self) -> Result:
        """Fails the test unless the status is 0."""
        assert self.status == 0, f"exit status {self.status}:\n{self.stderr}"
        return self

    def failure(self, status: int) -> str:
        """Fails the test unless the run ended with that status and one message, which it returns."""
        assert (self.status, self.stderr.count("\n")) == (status, 1), f"exit status {self.status}:\n{self.stderr}"
        return self.stderr

    @property
    def rows(self) -> list[Row]:
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def records(self) -> list[Record]:
        return from_json_lines(self.stdout)


class Running:
    """A run in the background. Output goes to files, so it never blocks; `process` is there for anything else."""

    def __init__(self, command: list[str], folder: Path, env: dict[str, str], **popen: Any) -> None:
        self._stdout, self._stderr = folder / "stdout", folder / "stderr"
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stderr}
            self.process: subprocess.Popen[bytes] = subprocess.Popen(command, env=env, **streams | popen)

    @property
    def stdout(self) -> bytes:
        """The whole lines printed so far."""
        output = self._stdout.read_bytes()
        return output[: output.rfind(b"\n") + 1]

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    def write(self, data: bytes) -> None:
        """Feeds standard input and leaves it open."""
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def wait_for_lines(self, count: int, timeout: float = 60) -> None:
        """Waits until that many lines are out, and fails at once if the command ends short of them."""

        def enough() -> bool:
            status = self.process.poll()
            lines = self.stdout.count(b"\n")
            assert lines >= count or status is None, f"exit status {status} after {lines} lines:\n{self.stderr}"
            return lines >= count

        wait_until(enough, f"{count} lines of output", timeout)

    def wait(self, timeout: float = 60, stdin: bytes | None = None) -> Result:
        """Sends `stdin`, closes it and waits for the end. A hang, a crash or a sanitizer's report fails the test."""
        try:
            piped, _ = self.process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()
            raise AssertionError(f"{self.process.args!r} still ran after {timeout} s:\n{self.stderr}") from None
        result = Result(self.process.returncode, piped or self._stdout.read_bytes(), self.stderr)
        assert result.status not in CRASHES, f"{self.process.args!r} crashed ({result.status}):\n{result.stderr}"
        return result

    def stop(self, how: signal.Signals = signal.SIGTERM, timeout: float = 60) -> Result:
        """Sends a signal and waits. After SIGKILL the result may end in half a line, which `self.stdout` omits."""
        self.process.send_signal(how)
        return self.wait(timeout)


class Kwire:
    """`kwire("read", "-b", address, ...)` runs the command to its end; `kwire.start(...)` leaves it running.

    Arguments go through str(). `env` adds variables; other keywords, such as `stdout` or `cwd`, go to Popen.
    """

    def __init__(self, folder: Path, path: Path | None = None) -> None:
        self.path = (path or Path(os.environ.get("KWIRE") or TOP / "build/kwire")).resolve()
        assert self.path.exists(), f"{self.path} is missing: run scripts/test, or point KWIRE at the command"
        self._folder = folder
        self._started: list[Running] = []

    def __call__(self, *args: object, stdin: bytes = b"", timeout: float = 60, **options: Any) -> Result:
        return self.start(*args, **options).wait(timeout, stdin)

    def start(self, *args: object, env: dict[str, str] | None = None, **popen: Any) -> Running:
        variables = os.environ | (env or {})
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
            variables[name] = f"{variables.get(name, '')}:halt_on_error=1:exitcode={SANITIZER_STATUS}"
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=self._folder))
        self._started.append(Running([str(self.path), *map(str, args)], folder, variables, **popen))
        return self._started[-1]

    def close(self) -> None:
        """Kills whatever still runs."""
        for running in self._started:
            running.process.kill()
            running.process.wait()
