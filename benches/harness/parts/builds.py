"""How long a table's author waits for cargo. It works on a copy of the checkout."""

import shutil
import tempfile
import time
from pathlib import Path

from .. import ours
from ..process import build
from ..report import Measurement, table
from ..settings import ROOT, Settings

TABLES = {"opforge": "opcodes.toml", "calc": "examples/calc/opcodes.toml"}

ROW = """
[op.added_by_the_benchmark]
stack = "a: i32 -- i32"
semantics = "a.wrapping_mul({factor})"
"""


def build_times(settings: Settings) -> Measurement:
    build(["cargo", "fetch", "--quiet"], cwd=ROOT)

    def measure() -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder)
            for name in ours.source_files():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy / name)
            seconds = {
                f"`cargo check` after an edit to a row of {path}": _edit(copy, package, path)
                for package, path in TABLES.items()
            }
            if not settings.quick:
                cold = _cargo(copy, "build", "--release", "--package", "opforge")
                seconds["`cargo build --release -p opforge` from nothing"] = cold
        rows = [[title, f"{time:.1f}"] for title, time in seconds.items()]
        return [table("Elapsed time, on every core.", ["build", "seconds"], rows)]

    return measure


def _edit(copy: Path, package: str, path: str) -> float:
    """Adds a row and checks once to warm cargo up, then changes the row and times the check."""
    original = (ROOT / path).read_bytes()

    def check(factor: int) -> float:
        (copy / path).write_bytes(original + ROW.format(factor=factor).encode())
        return _cargo(copy, "check", "--package", package)

    check(3)
    seconds = check(5)
    (copy / path).write_bytes(original)
    return seconds


def _cargo(copy: Path, *arguments: str) -> float:
    started = time.monotonic()
    build(["cargo", *arguments, "--quiet", "--target-dir", "target"], cwd=copy)
    return time.monotonic() - started
