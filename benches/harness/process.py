"""Running one program: to build something, or to measure it."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


class Failure(Exception):
    """The benchmark can't go on, and the message says why."""


@dataclass(frozen=True)
class Run:
    command: Command
    cpu_seconds: float
    stdout: str
    stderr: str

    def figure(self, name: str, default: float | None = None) -> float:
        """The number on the line `name: number` of either stream."""
        pattern = rf"^\s*{re.escape(name)}:\s+([0-9.]+)"
        found = re.search(pattern, f"{self.stdout}\n{self.stderr}", re.MULTILINE)
        if found:
            return float(found[1])
        if default is None:
            raise Failure(f"`{show(self.command)}` printed no '{name}'")
        return default


def show(command: Command) -> str:
    return shlex.join(map(str, command))


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def build(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> None:
    """Runs a build step, whose output goes to standard error."""
    try:
        done = subprocess.run(
            command, cwd=cwd, env={**os.environ, **(env or {})}, stdout=sys.stderr
        )
    except OSError as error:
        raise Failure(f"can't run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise Failure(f"`{show(command)}` exited with status {done.returncode}")


def run(command: Command, expected: str | None = None) -> Run:
    """Runs a program, which must succeed and print `expected`, if that is given."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        try:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        except OSError as error:
            raise Failure(f"can't run {command[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        done = Run(command, usage.ru_utime + usage.ru_stime, stdout.read(), stderr.read())
    if child.returncode != 0:
        raise Failure(f"`{show(command)}` exited with status {child.returncode}\n{done.stderr}")
    if expected is not None and done.stdout != expected:
        raise Failure(f"`{show(command)}` printed {done.stdout!r} instead of {expected!r}")
    return done
