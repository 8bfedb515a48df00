"""What WebAssembly 3.0 adds: vectors, objects and threads."""

import time
from pathlib import Path

from .. import ours, peers, programs
from ..process import Command, build, run
from ..report import Measurement, ratios, table
from ..settings import BENCHES, CACHE, Settings
from ..timing import Race, Times, best_times

SOURCES = BENCHES / "version3"
BUILT = CACHE / "version3"
KERNELS = ["sgemm", "blend", "scan"]
PEER = "Wasmtime 51"


def vectors(settings: Settings) -> Measurement:
    build([SOURCES / "build.sh", BUILT])
    names = settings.programs(programs.TUNING + programs.HELD_OUT)
    missing = [name for name in names if not (BUILT / "wasm" / f"{name}.wasm").exists()]
    if missing:
        flags = {"WASM_CFLAGS": "-msimd128", "TARGETS": "wasm"}
        build([programs.SOURCES / "build.sh", BUILT, *missing], env=flags)
    modules = [BUILT / "wasm" / f"{name}.wasm" for name in names]
    modules += [BUILT / f"{name}.wasm" for name in KERNELS]
    compiled = _against_wasmtime(settings, modules, ["jit", "tiered"])
    direct: Command = [ours.opforge(settings), "run", "--engine", "direct"]
    interpreters: dict[str, Command] = {"wasmi 2": [peers.wasmi(settings)], "direct": direct}
    races = {}
    for module in modules:
        full = run([ours.opforge(settings), "run", module]).stdout.split()
        is_scaled = module.stem not in KERNELS
        scale = [str(max(1, int(full[1].removeprefix("scale=")) // 4))] if is_scaled else []
        commands = {name: [*command, module, *scale] for name, command in interpreters.items()}
        races[module.stem] = Race(commands, None)
    caption = "CPU time relative to wasmi 2, with the workloads at 1/4 of the full scale."
    return lambda: [*compiled(), ratios(caption, Times.of(races, 1), "wasmi 2")]


def objects(settings: Settings) -> Measurement:
    return _against_wasmtime(settings, sorted(SOURCES.glob("*.wat")), ["direct", "tiered"])


def threads(settings: Settings) -> Measurement:
    build([SOURCES / "build.sh", BUILT])
    module = BUILT / "parallel.wasm"
    command: Command = [ours.opforge(settings), "run", "--invoke", "count", module]
    expected = run([*command, "1"]).stdout

    def seconds(count: str) -> float:
        started = time.monotonic()
        run([*command, count], expected)
        return time.monotonic() - started

    def measure() -> list[str]:
        rounds = [(seconds("1"), seconds("2")) for _ in range(settings.rounds)]
        one, two = map(min, zip(*rounds, strict=True))
        row = ["parallel", f"{1000 * one:.0f}", f"{1000 * two:.0f}", f"{one / two:.2f}"]
        header = ["program", "one thread, ms", "two, ms", "speed-up"]
        return [table("Elapsed time.", header, [row])]

    return measure


def _against_wasmtime(settings: Settings, modules: list[Path], engines: list[str]) -> Measurement:
    wasmtime = peers.whole_wasmtime()
    BUILT.mkdir(parents=True, exist_ok=True)
    empty = BUILT / "empty.wat"
    empty.write_text('(module (func (export "main")))')
    races = {}
    for module in [*modules, empty]:
        precompiled = BUILT / f"{module.stem}.cwasm"
        build([*wasmtime, "precompile", module, precompiled])
        commands: dict[str, Command] = {PEER: [*wasmtime, "run", precompiled]}
        commands |= {it: [ours.opforge(settings), "run", "--engine", it, module] for it in engines}
        races[module.stem] = Race(commands, run(commands[engines[-1]]).stdout)
    idle = races.pop(empty.stem)

    def measure() -> list[str]:
        python = best_times(idle, 3 * settings.rounds)[PEER]
        seconds = Times.of(races, settings.rounds).seconds
        net = {name: {**row, PEER: row[PEER] - python} for name, row in seconds.items()}
        caption = "CPU time relative to Wasmtime, precompiled, less the time to start its Python."
        return [ratios(caption, Times(net), PEER)]

    return measure
