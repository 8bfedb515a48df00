#!/usr/bin/env python3
"""Measures opforge beside its peers and prints the tables of docs/performance.md."""

import sys
import time

from harness import report, settings
from harness.parts import PARTS
from harness.process import Failure, note


def main() -> None:
    chosen = settings.parse(list(PARTS))
    for name in chosen.parts:
        started = time.monotonic()
        # A part builds what it needs when it is called, and measures when its result is called.
        measure = PARTS[name](chosen)
        if not chosen.prepare:
            text = "\n\n".join(measure())
            print(f"## {name}\n\n{text}\n", flush=True)
            if chosen.write:
                report.write_section(name, text)
        note(f"{name} took {time.monotonic() - started:.0f} s")
    if chosen.write:
        report.write_section("machine", report.machine())


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
