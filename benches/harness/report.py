"""Markdown tables, and their places in docs/performance.md."""

import os
import platform
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from .process import Failure, run
from .settings import ROOT
from .timing import Times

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


def ratios(
    caption: str, times: Times, baseline: str, groups: Mapping[str, list[str]] | None = None
) -> str:
    """Each program's times relative to `baseline`, then each group's mean and the whole's."""
    others = [name for name in times.contenders() if name != baseline]

    def cells(programs: list[str]) -> list[str]:
        return [f"{times.mean_ratio(name, baseline, programs):.2f}" for name in others]

    rows = [
        [program, f"{seconds[baseline] * 1000:.0f}", *cells([program])]
        for program, seconds in times.seconds.items()
    ]
    for group, members in (groups or {}).items():
        if all(member in times.seconds for member in members):
            rows.append([f"geometric mean, {group}", "", *cells(members)])
    rows.append(["**geometric mean**", "", *cells(list(times.seconds))])
    return table(caption, ["program", f"{baseline}, ms", *others], rows)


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
