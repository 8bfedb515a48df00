"""Every engine, and each option of the interpreters on and off, on both machines."""

from dataclasses import dataclass
from pathlib import Path

from .. import ours, peers, plot, programs
from ..process import Command, note, run
from ..report import Measurement, table
from ..settings import CACHE, ENGINES, ROOT, Settings
from ..timing import Race, Times


@dataclass(frozen=True)
class Rung:
    engine: str
    change: str = ""
    flags: tuple[str, ...] = ()
    # Table options, which take a build of their own.
    options: str = ""

    @property
    def name(self) -> str:
        return f"{self.engine}, {self.change}" if self.change else self.engine


BASELINE = Rung("switch")

CHANGES = [
    Rung("switch", "if-chain", options="dispatch=if-chain"),
    Rung("switch", "grouped match", options="dispatch=grouped"),
    Rung("switch", "function table", options="dispatch=function-table"),
    Rung("switch", "no prediction", options="predict=false"),
    Rung("switch", "arms in profile order", options="order-arms=true"),
    Rung("token", "one central jump", options="dispatch=central"),
    *(
        Rung(engine, f"tos depth {depth}", options=f"tos-depth={depth}")
        for engine in ("switch", "token")
        for depth in (0, 2)
    ),
    Rung("direct", "no folding", flags=("--no-fold",)),
    Rung("direct", "no superinstructions", flags=("--no-superinstructions",)),
]

# Dispatches and code are counted on the first program of each.
WORKLOADS = ["sqlite", "nbody", "bytecode"]
SCRIPTS = ["calls", "methods", "floats"]


@dataclass(frozen=True)
class Machine:
    """How to start each rung, and each program's arguments and output."""

    commands: dict[str, Command]
    programs: dict[str, tuple[Command, str]]


def ladder(settings: Settings) -> Measurement:
    rungs = _rungs(settings)
    machines = {"WebAssembly": _webassembly(settings, rungs), "Lox": _lox(settings, rungs)}

    def measure() -> list[str]:
        times = {name: _times(machine, settings.rounds) for name, machine in machines.items()}
        panels = {
            name: {rung.name: measured.mean_ratio(rung.name, BASELINE.name) for rung in rungs}
            for name, measured in times.items()
        }
        picture = (ROOT / "docs" if settings.write else CACHE) / "ladder.svg"
        picture.write_text(plot.bars("CPU time relative to switch (shorter is faster)", panels))
        note(f"wrote {picture}")
        return [_table(name, machines[name], times[name]) for name in machines]

    return measure


def _rungs(settings: Settings) -> list[Rung]:
    changes = [rung for rung in CHANGES if not (settings.quick and rung.options)]
    chosen = [
        rung
        for engine in settings.engines or ENGINES
        for rung in [Rung(engine), *changes]
        if rung.engine == engine
    ]
    return chosen if BASELINE in chosen else [BASELINE, *chosen]


def _commands(rungs: list[Rung], binary: Path, package: str, verb: list[str]) -> dict[str, Command]:
    def command(rung: Rung) -> Command:
        built = binary
        if rung.options:
            # Leaving out the interpreters that aren't measured makes the build much quicker.
            needed = " ".join(other.engine for other in CHANGES if other.options == rung.options)
            built = ours.variant(f"{rung.options},interpreters={needed}") / package
        return [built, *verb, "--engine", rung.engine, *rung.flags]

    return {rung.name: command(rung) for rung in rungs}


def _webassembly(settings: Settings, rungs: list[Rung]) -> Machine:
    chosen: dict[str, tuple[Command, str]] = {}
    for workload in programs.workloads(settings, WORKLOADS):
        scale = workload.scale(12)
        chosen[workload.name] = ([workload.module, scale], workload.expected(scale))
    return Machine(_commands(rungs, ours.opforge(settings), "opforge", ["run"]), chosen)


def _lox(settings: Settings, rungs: list[Rung]) -> Machine:
    luajit = peers.system("luajit", "luajit")
    chosen: dict[str, tuple[Command, str]] = {}
    for name in SCRIPTS:
        script = programs.lox_scripts()[name]
        chosen[name] = ([script], run([luajit, script.with_suffix(".lua")]).stdout)
    return Machine(_commands(rungs, ours.lox(settings), "lox", []), chosen)


def _times(machine: Machine, rounds: int) -> Times:
    races = {
        program: Race({name: [*c, *arguments] for name, c in machine.commands.items()}, expected)
        for program, (arguments, expected) in machine.programs.items()
    }
    return Times.of(races, rounds)


def _table(title: str, machine: Machine, times: Times) -> str:
    first, (arguments, expected) = next(iter(machine.programs.items()))
    rows = []
    for name, command in machine.commands.items():
        counted = run([*command, "--stats", "--count-dispatches", *arguments], expected)
        sized = run([*command, "--stats", *arguments], expected)
        # `--stats` leaves out a figure that is zero.
        code = sum(sized.figure(kind, 0) for kind in ("interpreter code", "machine code"))
        time = times.mean_ratio(name, BASELINE.name)
        dispatches = counted.figure("dispatches", 0)
        millions = f"{dispatches / 1e6:.2f}" if dispatches else "-"
        rows.append([name, f"{time:.2f}", millions, f"{code / 1024:.1f}"])
    caption = (
        f"{title}. CPU time is relative to `switch`, as the geometric mean over "
        f"{', '.join(machine.programs)}. Dispatches and code are {first}'s."
    )
    return table(caption, ["engine", "time", "dispatches, millions", "code, KiB"], rows)
