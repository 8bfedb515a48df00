"""What can only be timed from inside a Rust program. Each of them prints its own table."""

from ..process import Command, build, run
from ..report import Measurement
from ..settings import ROOT, Settings
from ..timing import one_cpu


def calls(_: Settings) -> Measurement:
    return _cargo_bench("calls")


def scaling(_: Settings) -> Measurement:
    return _cargo_bench("scaling")


def _cargo_bench(name: str) -> Measurement:
    manifest = ROOT / "Cargo.toml"
    command: Command = ["cargo", "bench", "--quiet", "--manifest-path", manifest, "-p", "opforge"]
    build([*command, "--bench", name, "--no-run"])

    def measure() -> list[str]:
        with one_cpu():
            return [run([*command, "--bench", name]).stdout.strip()]

    return measure
