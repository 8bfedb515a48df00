"""Lox beside Lua's interpreter and LuaJIT, on programs that are written in both languages."""

from .. import ours, peers, programs
from ..process import Command, run
from ..report import Measurement, comparisons
from ..settings import Settings
from ..timing import Race, Times


def against_lua(settings: Settings) -> Measurement:
    lua, luajit = peers.system("lua5.4", "lua5.4"), peers.system("luajit", "luajit")
    usual = {engine: ["--engine", engine] for engine in ("direct", "jit", "tiered")}
    engines = ours.contenders(settings, "lox", [], usual)
    scripts = programs.lox_scripts()

    def race(name: str) -> Race:
        twin = scripts[name].with_suffix(".lua")
        commands: dict[str, Command] = {
            "Lua 5.4": [lua, twin],
            "luajit -joff": [luajit, "-joff", twin],
            "luajit": [luajit, twin],
        }
        if settings.no_peers:
            commands.clear()
        commands |= {engine: [*command, scripts[name]] for engine, command in engines.items()}
        return Race(commands, run([luajit, twin]).stdout)

    races = {name: race(name) for name in settings.programs(list(scripts))}
    caption = "CPU time relative to Lua 5.4."
    held_out = programs.held_out_lox_scripts()
    return lambda: comparisons(caption, Times.of(races, settings.rounds), "Lua 5.4", held_out)
