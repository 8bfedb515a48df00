"""Interleaved timing of several contenders on the same programs."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .process import Command, note, run

# What stands before a contender's name when an older binary runs it.
OLD = "old "


@dataclass(frozen=True)
class Race:
    """One program: each contender's command for it, and what all of them must print."""

    commands: Mapping[str, Command]
    expected: str | None


def given(contenders: Mapping[str, Command], *arguments: str | Path) -> dict[str, Command]:
    """Each contender's command, with these arguments after it."""
    return {name: [*command, *arguments] for name, command in contenders.items()}


@contextmanager
def one_cpu() -> Iterator[None]:
    """Keeps the programs that start meanwhile on one CPU."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def best_times(race: Race, rounds: int) -> dict[str, float]:
    """Each contender's least CPU time. They take turns, so a slow spell hits them all."""
    best = dict.fromkeys(race.commands, float("inf"))
    with one_cpu():
        for _ in range(rounds):
            for name, command in race.commands.items():
                best[name] = min(best[name], run(command, race.expected).cpu_seconds)
    return best


@dataclass(frozen=True)
class Times:
    """Seconds, by program and then by contender."""

    seconds: Mapping[str, Mapping[str, float]]

    @classmethod
    def of(cls, races: Mapping[str, Race], rounds: int) -> "Times":
        seconds = {}
        for program, race in races.items():
            note(f"timing {program}")
            seconds[program] = best_times(race, rounds)
        return cls(seconds)

    def contenders(self) -> list[str]:
        fullest = max(self.seconds.values(), key=len)
        return list(fullest)

    def with_older(self) -> list[str]:
        """The contenders that an older binary ran too."""
        return [name for name in self.contenders() if OLD + name in self.contenders()]

    def ran(self, contender: str, among: list[str]) -> list[str]:
        """Those of the programs that the contender ran."""
        return [program for program in among if contender in self.seconds[program]]

    def mean_ratio(self, contender: str, baseline: str, among: list[str] | None = None) -> float:
        rows = (self.seconds[program] for program in among or self.seconds)
        return geometric_mean(row[contender] / row[baseline] for row in rows)
