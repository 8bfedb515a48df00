"""opforge-lua beside the reference and LuaJIT: time, memory, pauses, starting and compiling."""

from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean

from .. import ours, peers, programs
from ..process import Command, run
from ..report import Measurement, comparisons, new_over_old, table
from ..settings import BENCHES, CACHE, Settings
from ..timing import Race, Times, given, one_cpu

REFERENCE = "Lua 5.4.8"
LARGE_SOURCE_BYTES = 400_000
PAUSE = BENCHES / "lua" / "collector" / "pause.lua"


def against_reference(settings: Settings) -> Measurement:
    reference, luajit, gnu_time = peers.reference_lua(), peers.luajit(), peers.gnu_time()
    engines = ours.contenders(settings, "opforge-lua", [], ours.TIERS)

    def contenders(script: Path) -> dict[str, Command]:
        others: dict[str, Command] = {REFERENCE: [reference]}
        if programs.runs_on_luajit(script):
            others |= luajit
        return engines if settings.no_peers else others | engines

    def race(script: Path, *arguments: str) -> Race:
        expected = run([reference, script, *arguments]).stdout
        return Race(given(contenders(script), script, *arguments), expected)

    scripts = programs.lua_scripts()
    scale = "0.2" if settings.quick else "1"
    names = settings.programs([*scripts, PAUSE.stem])
    packages = str(programs.lua_packages())
    races = {name: race(scripts[name], scale, packages) for name in names if name in scripts}
    starts = {
        "an empty script": race(_written("empty", "")),
        f"compiling {LARGE_SOURCE_BYTES // 1000} KB": race(_written("large", _large_source())),
    }

    def measure() -> list[str]:
        tables = _speed(Times.of(races, settings.rounds)) if races else []
        if races and not settings.no_peers:
            tables.append(_memory(races, gnu_time))
        if PAUSE.stem in names:
            tables.append(_pauses(given(contenders(PAUSE), PAUSE, scale), settings.rounds))
        start_times = Times.of(starts, 10 * settings.rounds)
        if not settings.no_peers:
            tables.append(_starting(start_times))
        return tables + new_over_old(start_times)

    return measure


def _speed(times: Times) -> list[str]:
    caption = f"CPU time relative to {REFERENCE}."
    if any(len(row) < len(times.contenders()) for row in times.seconds.values()):
        caption += " The means leave out the programs that LuaJIT can't run."
    return comparisons(caption, times, REFERENCE, programs.held_out_lua_scripts())


def _pauses(commands: Mapping[str, Command], rounds: int) -> str:
    def longest(command: Command) -> float:
        return min(run(command).figure("longest pause") for _ in range(rounds))

    with one_cpu():
        cells = [f"{longest(command):.1f}" for command in commands.values()]
    caption = "The collector's longest pause, in ms of CPU time."
    return table(caption, ["heap", *commands], [["a million live objects", *cells]])


def _memory(races: Mapping[str, Race], gnu_time: Command) -> str:
    peaks = {
        program: {
            name: run([*gnu_time, *command], race.expected).figure("peak") / 1024
            for name, command in race.commands.items()
        }
        for program, race in races.items()
    }
    others = [name for name in max(peaks.values(), key=len) if name != REFERENCE]

    def cells(rows: list[dict[str, float]]) -> list[str]:
        columns = ([row[name] / row[REFERENCE] for row in rows if name in row] for name in others)
        return [f"{geometric_mean(column):.2f}" if column else "" for column in columns]

    rows = [[program, f"{row[REFERENCE]:.1f}", *cells([row])] for program, row in peaks.items()]
    rows.append(["**geometric mean**", "", *cells(list(peaks.values()))])
    caption = f"Peak memory relative to {REFERENCE}."
    return table(caption, ["program", f"{REFERENCE}, MiB", *others], rows)


def _starting(times: Times) -> str:
    others = [name for name in times.contenders() if name != REFERENCE]
    rows = [
        [job, f"{row[REFERENCE] * 1e3:.1f}", *(f"{row[n] / row[REFERENCE]:.2f}" for n in others)]
        for job, row in times.seconds.items()
    ]
    caption = f"CPU time of a whole process that runs next to nothing, relative to {REFERENCE}."
    return table(caption, ["job", f"{REFERENCE}, ms", *others], rows)


def _written(name: str, source: str) -> Path:
    path = CACHE / "lua-sources" / f"{name}.lua"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source, encoding="utf-8")
    return path


def _large_source() -> str:
    """A module of many functions, each with names and constants of its own. It calls the last."""
    pieces = ["local M = {}\n"]
    size = 0
    while size < LARGE_SOURCE_BYTES:
        pieces.append(_function(len(pieces)))
        size += len(pieces[-1])
    return "".join([*pieces, f"print(M.report{len(pieces) - 1}({{ 3, 'four', 5000 }}))\n"])


def _function(n: int) -> str:
    return f"""
-- Sums up the items of list {n}.
function M.report{n}(items, options)
  options = options or {{ limit{n} = {n}, ratio = {n}.5, label = "list {n}", "a", "b" }}
  local total, notes = 0, {{}}
  local function note(text, ...) notes[#notes + 1] = text:format(...) end
  for i, item in ipairs(items) do
    if type(item) ~= "number" then
      note("item %d of {n} is %s", i, tostring(item))
    elseif item > options.limit{n} and not options.strict then
      total = total + math.floor(item / options.ratio) * {n % 97 + 2} - i % {n % 13 + 2}
    else
      while item > 0 do item, total = item - {n % 7 + 1}, total + 1 end
    end
  end
  return options.label .. ": " .. total, table.concat(notes, ", ")
end
"""
