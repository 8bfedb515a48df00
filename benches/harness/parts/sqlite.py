"""The costs of a large module before it does any work: compiling it, and starting it."""

import re
from pathlib import Path

from .. import ours, peers, programs
from ..process import Command, Failure, run
from ..report import Measurement, new_over_old, table
from ..settings import CACHE, Settings
from ..timing import Race, Times, best_times


def compile_time(settings: Settings) -> Measurement:
    [sqlite] = programs.workloads(settings, ["sqlite"])
    CACHE.mkdir(parents=True, exist_ok=True)
    outputs = {name: CACHE / f"{name}.cwasm" for name in ("Cranelift", "Winch")}
    commands = {
        name: peers.compile_command(settings, name.lower(), sqlite.module, output)
        for name, output in outputs.items()
    }
    commands["opforge"] = [ours.opforge(settings), "compile", sqlite.module]

    def measure() -> list[str]:
        seconds = best_times(Race(commands, None), 3 * settings.rounds)
        size = {name: _text_bytes(output) for name, output in outputs.items()}
        size["opforge"] = run(commands["opforge"]).figure("machine code")
        rows = [
            [name, f"{time * 1e3:.0f}", f"{time / seconds['Winch']:.2f}", f"{size[name] / 1e6:.2f}"]
            for name, time in seconds.items()
        ]
        caption = "Validating and compiling all of SQLite on one CPU, as a whole process."
        return [table(caption, ["compiler", "ms", "relative to Winch", "machine code, MB"], rows)]

    return measure


def _text_bytes(elf: Path) -> float:
    sections = run([peers.system("readelf", "binutils"), "--section-headers", "--wide", elf]).stdout
    found = re.search(r"\.text\s+PROGBITS\s+\w+\s+\w+\s+(\w+)", sections)
    if not found:
        raise Failure(f"{elf} has no .text section")
    return int(found[1], 16)


def startup(settings: Settings) -> Measurement:
    [sqlite] = programs.workloads(settings, ["sqlite"])
    usual = {"opforge": [], "opforge, jit": ["--engine", "jit"]}
    engines: dict[str, Command] = {} if settings.no_peers else {"wasmi 2": [peers.wasmi(settings)]}
    engines |= ours.contenders(settings, "opforge", ["run"], usual)
    commands = {name: [*command, sqlite.module, "0"] for name, command in engines.items()}
    race = Race(commands, sqlite.expected("0"))
    gnu_time = peers.gnu_time()

    def measure() -> list[str]:
        seconds = best_times(race, 10 * settings.rounds)
        baseline = next(iter(seconds))
        rows = []
        for name, time in seconds.items():
            mebibytes = run([*gnu_time, *commands[name]], race.expected).figure("peak") / 1024
            relative = time / seconds[baseline]
            rows.append([name, f"{time * 1e3:.1f}", f"{relative:.2f}", f"{mebibytes:.1f}"])
        caption = "SQLite at scale 0, which opens and closes a database, as a whole process."
        header = ["engine", "ms", f"relative to {baseline}", "peak memory, MiB"]
        return [table(caption, header, rows), *new_over_old(Times({sqlite.name: seconds}))]

    return measure
