"""What can only be timed from inside a Rust program. Each of them prints its own table."""

from ..process import Command, build, run
from ..report import Measurement
from ..settings import ROOT, Settings
from ..timing import one_cpu


def calls(_: Settings) -> Measurement:
    return _cargo_bench("calls")


def control(_: Settings) -> Measurement:
    target = ["--release", "-p", "control-bench"]
    return _cargo(["build", *target], ["run", *target])


def scaling(_: Settings) -> Measurement:
    return _cargo_bench("scaling")


def _cargo_bench(name: str) -> Measurement:
    target = ["bench", "-p", "opforge", "--bench", name]
    return _cargo([*target, "--no-run"], target)


def _cargo(to_build: list[str], to_run: list[str]) -> Measurement:
    options: Command = ["--quiet", "--manifest-path", ROOT / "Cargo.toml"]
    build(["cargo", *to_build, *options])

    def measure() -> list[str]:
        with one_cpu():
            return [run(["cargo", *to_run, *options]).stdout.strip()]

    return measure
