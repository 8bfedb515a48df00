"""The programs that are timed: C workloads as WebAssembly and native code, Lox and Lua."""

from dataclasses import dataclass
from pathlib import Path

from .process import build, run
from .settings import BENCHES, CACHE, ROOT, Settings

SOURCES = BENCHES / "workloads"

# The profile is trained on the first seven of these, and the engines were tuned with all in view.
TUNING = ["fib", "nbody", "zlib", "bzip2", "zstd", "lua", "sqlite", "matrix", "stencil", "sorting"]
# Nothing is trained or tuned on these. One that guides a change moves to the list above.
HELD_OUT = ["xz", "brotli", "webp", "pcre2", "secp256k1", "samplerate", "treesitter"]


@dataclass(frozen=True)
class Workload:
    name: str
    module: Path
    native: Path

    def scale(self, divisor: int) -> str:
        """A fraction of the full scale, which a driver prints when it is given none."""
        full = run([self.native]).stdout.split()[1].removeprefix("scale=")
        return str(max(1, int(full) // divisor))

    def expected(self, scale: str) -> str:
        return run([self.native, scale]).stdout


def workloads(settings: Settings, names: list[str]) -> list[Workload]:
    """Builds those that are missing or, in our own folder, older than the sources."""
    folder = settings.workloads or CACHE / "workloads"
    changed = 0.0 if settings.workloads else max(p.stat().st_mtime for p in SOURCES.rglob("*"))
    wanted = [Workload(n, folder / "wasm" / f"{n}.wasm", folder / "native" / n) for n in names]
    stale = [w.name for w in wanted if not w.native.exists() or w.native.stat().st_mtime < changed]
    if stale:
        build([SOURCES / "build.sh", folder, *stale])
    return wanted


def lox_scripts() -> dict[str, Path]:
    """The tuning set, then the held-out one. Each has a twin in Lua that prints the same."""
    return _scripts_in(BENCHES / "lox", "lox") | held_out_lox_scripts()


def held_out_lox_scripts() -> dict[str, Path]:
    return _scripts_in(BENCHES / "lox" / "held-out", "lox")


def lua_scripts() -> dict[str, Path]:
    """The tuning set, then the held-out one."""
    return _scripts_in(BENCHES / "lua", "lua") | held_out_lua_scripts()


def held_out_lua_scripts() -> dict[str, Path]:
    return _scripts_in(BENCHES / "lua" / "held-out", "lua")


def lua_packages() -> Path:
    """The folder of the real libraries that some of the scripts put to work."""
    return Path(run([ROOT / "scripts" / "lua-fetch.sh"]).stdout.strip())


def runs_on_luajit(script: Path) -> bool:
    return not script.read_text(encoding="utf-8").startswith("-- No LuaJIT figure")


def _scripts_in(folder: Path, extension: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob(f"*.{extension}"))}
