"""The engines that opforge is compared with. None is a dependency of the workspace."""

import shutil
from pathlib import Path

from .process import Command, Failure, build, run
from .settings import CACHE, ROOT, Settings


def wasmi(settings: Settings) -> Path:
    return _installed(
        settings, "wasmi", ["wasmi_cli", "--version", "2.0.0", "--features", "simd"], {}
    )


def wasmtime(settings: Settings) -> Path:
    features = "run,cranelift,winch,wat,compile,clap/default"
    arguments = ["wasmtime-cli", "--version", "48.0.8", "--locked", "--no-default-features"]
    # Link-time optimisation would take most of an hour, and doesn't touch the code it generates.
    env = {"CARGO_PROFILE_RELEASE_LTO": "off"}
    return _installed(settings, "wasmtime", [*arguments, "--features", features], env)


def whole_wasmtime() -> Command:
    """One with a collector and threads too, as `scripts/wasmtime_peer.py`."""
    find = (
        f'source "{ROOT}/scripts/common.sh" && find_wasmtime && printf "%s\\n" "${{wasmtime[@]}}"'
    )
    return run(["bash", "-c", find]).stdout.splitlines()


def _installed(settings: Settings, name: str, arguments: list[str], env: dict[str, str]) -> Path:
    root = settings.peers or CACHE / "peers"
    binary = root / "bin" / name
    if not binary.exists():
        build(["cargo", "install", "--root", root, *arguments], env=env)
    return binary


def compile_command(settings: Settings, compiler: str, module: Path, output: Path) -> Command:
    return [wasmtime(settings), "compile", f"-Ccompiler={compiler}", module, "-o", output]


def precompiled(settings: Settings, compiler: str, module: Path) -> Command:
    """Compiles `module` ahead of time, and returns the command that runs the result."""
    output = CACHE / "precompiled" / f"{module.stem}.{compiler}.cwasm"
    if not output.exists() or output.stat().st_mtime < module.stat().st_mtime:
        output.parent.mkdir(parents=True, exist_ok=True)
        build(compile_command(settings, compiler, module, output))
    return [wasmtime(settings), "run", "--allow-precompiled", f"-Ccompiler={compiler}", output]


def reference_lua() -> Path:
    """Lua 5.4.8, which is newer than Debian's."""
    prefix = CACHE / "lua-5.4.8"
    binary = prefix / "bin" / "lua"
    if not binary.exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix)]
        build([*create, "--override-channels", "--channel", "conda-forge", "lua=5.4.8"])
    return binary


def luajit() -> dict[str, Command]:
    """LuaJIT's interpreter and its compiler."""
    binary = system("luajit", "luajit")
    return {"luajit -joff": [binary, "-joff"], "luajit": [binary]}


def gnu_time() -> Command:
    """Put before a command, it prints the figure `peak`: the most memory in use, in KiB."""
    # A child of this process would inherit its peak, so a small program goes between.
    return [system("time", "time"), "--format", "peak: %M"]


def system(program: str, package: str) -> str:
    """A program that comes from the system's packages."""
    found = shutil.which(program)
    if not found:
        raise Failure(f"{program} is missing; on Debian, install the package {package}")
    return found
