"""Lox beside Lua's interpreter and LuaJIT, on programs that are written in both languages."""

from .. import ours, peers, programs
from ..process import Command, run
from ..report import Measurement, comparisons
from ..settings import Settings
from ..timing import Race, Times, given


def against_lua(settings: Settings) -> Measurement:
    luas: dict[str, Command] = {"Lua 5.4": [peers.system("lua5.4", "lua5.4")], **peers.luajit()}
    engines = ours.contenders(settings, "lox", [], ours.TIERS)
    scripts = programs.lox_scripts()

    def race(name: str) -> Race:
        twin = scripts[name].with_suffix(".lua")
        twins = given(luas, twin)
        commands = ({} if settings.no_peers else twins) | given(engines, scripts[name])
        return Race(commands, run(twins["luajit"]).stdout)

    races = {name: race(name) for name in settings.programs(list(scripts))}
    caption = "CPU time relative to Lua 5.4."
    held_out = programs.held_out_lox_scripts()
    return lambda: comparisons(caption, Times.of(races, settings.rounds), "Lua 5.4", held_out)
