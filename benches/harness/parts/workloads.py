"""The WebAssembly workloads, beside Wasmtime's two compilers, wasmi and native code."""

from collections.abc import Callable

from .. import ours, peers, programs
from ..process import Command
from ..programs import Workload
from ..report import Measurement, comparisons
from ..settings import Settings
from ..timing import Race, Times

AMPLE_FUEL = str(10**18)


def compilers(settings: Settings) -> Measurement:
    def rivals(workload: Workload) -> dict[str, Command]:
        return {
            "Cranelift": peers.precompiled(settings, "cranelift", workload.module),
            "native": [workload.native],
            "Winch": peers.precompiled(settings, "winch", workload.module),
        }

    usual = {
        "jit": ["--engine", "jit"],
        "tiered": ["--engine", "tiered"],
        "jit with fuel": ["--engine", "jit", "--fuel", AMPLE_FUEL],
    }
    # Compiling is part of our time, so even a quick run keeps the full scale.
    races = _races(settings, rivals, usual, divisor=1)
    caption = "CPU time relative to precompiled Cranelift. Only opforge's times include compiling."
    # These contenders are close, so they need more rounds to stand out from the noise.
    rounds = 3 * settings.rounds
    return lambda: comparisons(caption, Times.of(races, rounds), "Cranelift", programs.HELD_OUT)


def interpreters(settings: Settings) -> Measurement:
    def rivals(workload: Workload) -> dict[str, Command]:
        return {"wasmi 2": [peers.wasmi(settings), workload.module]}

    divisor = 8 if settings.quick else 3
    races = _races(settings, rivals, {"direct": ["--engine", "direct"]}, divisor)
    caption = f"CPU time relative to wasmi 2, at 1/{divisor} of the full scale."
    rounds = settings.rounds
    return lambda: comparisons(caption, Times.of(races, rounds), "wasmi 2", programs.HELD_OUT)


def _races(
    settings: Settings,
    rivals: Callable[[Workload], dict[str, Command]],
    usual: dict[str, list[str]],
    divisor: int,
) -> dict[str, Race]:
    engines = ours.contenders(settings, "opforge", ["run"], usual)
    races = {}
    names = settings.programs(programs.TUNING + programs.HELD_OUT)
    for workload in programs.workloads(settings, names):
        scale = workload.scale(divisor)
        commands = {} if settings.no_peers else rivals(workload)
        commands |= {n: [*c, workload.module] for n, c in engines.items()}
        scaled = {name: [*command, scale] for name, command in commands.items()}
        races[workload.name] = Race(scaled, workload.expected(scale))
    return races
