"""The command line, and where things are."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from .process import Failure

ROOT = Path(__file__).resolve().parents[2]
BENCHES = ROOT / "benches"
CACHE = Path(os.environ.get("OPFORGE_CACHE", ROOT / "target" / "cache")).resolve()

ENGINES = ("switch", "token", "direct", "template", "subroutine", "inline", "jit", "tiered")


@dataclass(frozen=True)
class Settings:
    parts: list[str]
    quick: bool
    rounds: int
    engines: list[str]
    only: list[str]
    opforge: Path | None
    lox: Path | None
    opforge_lua: Path | None
    against: list[Path]
    no_peers: bool
    peers: Path | None
    workloads: Path | None
    prepare: bool
    write: bool

    def programs(self, known: list[str]) -> list[str]:
        """Those of a part's programs that `--only` names, or all of them."""
        if not self.only:
            return known
        chosen = [name for name in known if name in self.only]
        if not chosen:
            raise Failure(f"--only names none of {', '.join(known)}")
        return chosen


def parse(parts: list[str]) -> Settings:
    parser = argparse.ArgumentParser(
        description="Measures opforge beside its peers, checking the output of every run."
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)} (default: all)")
    add("--quick", action="store_true", help="one round, smaller scales, no rebuilt variants")
    add("--rounds", type=int, metavar="N", help="runs of each command (default: 3)")
    add(
        "--engine",
        dest="engines",
        action="append",
        default=[],
        choices=ENGINES,
        help="measure this engine instead of a part's usual ones; may be repeated",
    )
    add("--only", type=_names, default=[], metavar="A,B", help="measure only these programs")
    add("--opforge", type=_path, metavar="FILE", help="use this binary instead of building one")
    add("--lox", type=_path, metavar="FILE", help="likewise")
    add(
        "--opforge-lua",
        type=_path,
        default=os.environ.get("OPFORGE_LUA"),
        metavar="FILE",
        help="likewise (also $OPFORGE_LUA)",
    )
    add(
        "--against",
        type=_path,
        action="append",
        default=[],
        metavar="OLD",
        help="an older opforge, lox or opforge-lua, or a folder with them; may be repeated",
    )
    add("--no-peers", action="store_true", help="with --against, time only the old and the new")
    add(
        "--peers",
        type=_path,
        default=os.environ.get("OPFORGE_PEERS"),
        metavar="DIR",
        help="where bin/wasmi and bin/wasmtime are, or go (also $OPFORGE_PEERS)",
    )
    add(
        "--workloads",
        type=_path,
        default=os.environ.get("OPFORGE_WORKLOADS"),
        metavar="DIR",
        help="an output folder of workloads/build.sh to reuse (also $OPFORGE_WORKLOADS)",
    )
    add("--prepare", action="store_true", help="build and install, but measure nothing")
    add("--write", action="store_true", help="put the tables into docs/performance.md")

    given = parser.parse_args()
    for part in given.parts:
        if part not in parts:
            parser.error(f"no part is called '{part}'; choose from {', '.join(parts)}")
    if given.rounds is not None and given.rounds < 1:
        parser.error("--rounds must be at least 1")
    if given.write and (given.quick or given.engines or given.only or given.against):
        parser.error("--write takes whole tables: drop --quick, --engine, --only and --against")
    if given.no_peers and not given.against:
        parser.error("--no-peers needs --against")
    given.parts = given.parts or parts
    given.rounds = given.rounds or (1 if given.quick else 3)
    return Settings(**vars(given))


def _names(text: str) -> list[str]:
    return text.split(",")


def _path(text: str) -> Path:
    return Path(text).resolve()
