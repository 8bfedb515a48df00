"""Markdown tables, and their places in docs/performance.md."""

import os
import platform
import re
from collections.abc import Callable, Collection
from pathlib import Path

from .process import Failure, run
from .settings import ROOT
from .timing import OLD, Times

PAGE = ROOT / "docs" / "performance.md"


# What a part returns once it has built what it needs: a function that measures, and gives tables.
Measurement = Callable[[], list[str]]


def table(caption: str, header: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: list[str]) -> str:
        figures = map(str.rjust, cells[1:], widths[1:])
        return f"| {' | '.join([cells[0].ljust(widths[0]), *figures])} |"

    return "\n".join([caption, "", *map(line, [header, rule, *rows])])


def comparisons(caption: str, times: Times, baseline: str, held_out: Collection[str]) -> list[str]:
    """A table against the peer `baseline`, and one against an older binary, of those that ran."""
    tables = []
    if baseline in times.contenders():
        tables.append(ratios(caption, times, baseline, held_out))
    return tables + new_over_old(times, held_out)


def ratios(caption: str, times: Times, baseline: str, held_out: Collection[str] = ()) -> str:
    """Each program's times relative to `baseline`, then their means. The headline is in bold."""
    others = [name for name in times.contenders() if name != baseline]

    def cell(name: str, programs: list[str]) -> str:
        ran = times.ran(name, programs)
        return f"{times.mean_ratio(name, baseline, ran):.2f}" if ran else ""

    def cells(programs: list[str]) -> list[str]:
        return [cell(name, programs) for name in others]

    rows = [
        [program, f"{seconds[baseline] * 1000:.0f}", *cells([program])]
        for program, seconds in times.seconds.items()
    ]
    means = _sets(times, held_out) or {"**geometric mean**": list(times.seconds)}
    # Every column's mean is over the same programs, or the columns couldn't be compared.
    for label, programs in means.items():
        shared = [p for p in programs if len(times.seconds[p]) == len(others) + 1]
        rows.append([label, "", *cells(shared)])
    return table(caption, ["program", f"{baseline}, ms", *others], rows)


def new_over_old(times: Times, held_out: Collection[str] = ()) -> list[str]:
    """A table if an older binary ran, and otherwise none."""
    names = times.with_older()
    if not names:
        return []
    groups = {program: [program] for program in times.seconds}
    groups |= {label.strip("*"): members for label, members in _sets(times, held_out).items()}
    groups["**geometric mean, new/old**"] = list(times.seconds)
    rows = [
        [label, *(f"{times.mean_ratio(name, OLD + name, programs):.3f}" for name in names)]
        for label, programs in groups.items()
    ]
    return [table("CPU time of the new binary over the old one's.", ["program", *names], rows)]


def _sets(times: Times, held_out: Collection[str]) -> dict[str, list[str]]:
    """The programs of each mean. There is no headline unless every held-out program ran."""
    if not held_out or any(program not in times.seconds for program in held_out):
        return {}
    tuning = [program for program in times.seconds if program not in held_out]
    sets = {"geometric mean, tuning set": tuning, "**geometric mean, held out**": list(held_out)}
    return {label: programs for label, programs in sets.items() if programs}


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cpu = model[1] if model else platform.machine()
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    rustc = run(["rustc", "--version"]).stdout.split()[1]
    return f"Measured on {cpu}, {os.cpu_count()} cores, {system}, Rust {rustc}."


def write_section(name: str, text: str) -> None:
    """Replaces what stands between the page's two comments for `name`."""
    opening, closing = f"<!-- measured: {name} -->", "<!-- end -->"
    before, opened, rest = PAGE.read_text(encoding="utf-8").partition(opening)
    _, closed, after = rest.partition(closing)
    if not (opened and closed):
        raise Failure(f"{PAGE} needs the lines {opening} and {closing}")
    PAGE.write_text(f"{before}{opening}\n{text}\n{closing}{after}", encoding="utf-8")
