"""Release builds of our machines, as the tables have them or with other table options."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from .process import Command, Failure, build, note, run
from .settings import CACHE, ROOT, Settings
from .timing import OLD

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()

# The usual columns for a scripting language, with their flags.
TIERS = {
    "direct": ["--engine", "direct"],
    "jit": ["--engine", "jit"],
    "no speculation": ["--engine", "tiered", "--no-speculation"],
    "tiered": ["--engine", "tiered"],
}


def opforge(settings: Settings) -> Path:
    return settings.opforge or _release("opforge")


def lox(settings: Settings) -> Path:
    return settings.lox or _release("lox")


def lua(settings: Settings) -> Path:
    return settings.opforge_lua or _release("opforge-lua")


@cache
def _release(package: str) -> Path:
    build(["cargo", "build", "--quiet", "--release", "--package", package], cwd=ROOT)
    return TARGET / "release" / package


def contenders(
    settings: Settings, package: str, verb: list[str], usual: Mapping[str, list[str]]
) -> dict[str, Command]:
    """Our columns of a table. `usual` has their flags, unless `--engine` was given."""
    flags = {engine: ["--engine", engine] for engine in settings.engines} or usual
    new = {"opforge": opforge, "lox": lox, "opforge-lua": lua}[package](settings)
    old = _older(settings, package)
    columns: dict[str, Command] = {}
    for name in flags:
        columns[name] = [new, *verb, *flags[name]]
        if old:
            columns[OLD + name] = [old, *verb, *flags[name]]
    return columns


def _older(settings: Settings, package: str) -> Path | None:
    """The binary among those of `--against` that calls itself `package`."""
    for given in settings.against:
        binary = given / package if given.is_dir() else given
        if _is_named(binary, package):
            return binary
    if settings.against:
        raise Failure(f"this part needs an older {package}; give it with another --against")
    return None


def _is_named(binary: Path, package: str) -> bool:
    # It takes the options of `lua`, which has no `--version`.
    if "opforge-lua" in (binary.name, package):
        return binary.name == package
    return run([binary, "--version"]).stdout.startswith(f"{package} ")


def variant(options: str) -> Path:
    """A folder with both binaries built with these table options, kept until a source changes."""
    folder = CACHE / "variants" / options
    stamp = folder / "sources"
    if not stamp.exists() or stamp.read_text() != _sources_digest():
        note(f"building with {options}")
        # Its own target folder, so that the ordinary release build stays as it is.
        target = CACHE / "variants" / "target"
        build(
            ["cargo", "build", "--quiet", "--release", "-p", "opforge", "-p", "lox"],
            cwd=ROOT,
            env={"OPFORGE_OPTIONS": options, "CARGO_TARGET_DIR": str(target)},
        )
        folder.mkdir(exist_ok=True)
        for binary in ("opforge", "lox"):
            shutil.copy(target / "release" / binary, folder)
        stamp.write_text(_sources_digest())
    return folder


def source_files() -> list[str]:
    """The checkout's files, committed or not, relative to its root."""
    listed = run(
        ["git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    )
    return sorted(name for name in listed.stdout.split("\0") if (ROOT / name).is_file())


@cache
def _sources_digest() -> str:
    digest = hashlib.sha256()
    for name in source_files():
        path = Path(name)
        if path.suffix in {".rs", ".toml", ".lock", ".profile"} and "tests" not in path.parts:
            digest.update((ROOT / path).read_bytes())
    return digest.hexdigest()
