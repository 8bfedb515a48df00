"""Wasmtime through its Python package, which has every feature and needs no build."""

import argparse
import re
import struct
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import wasmtime  # type: ignore[import-not-found]

Export: TypeAlias = wasmtime.Func | wasmtime.Global | wasmtime.Memory | wasmtime.SharedMemory

FLOAT_FORMATS = {"f32": ("<f", "<I"), "f64": ("<d", "<Q")}


def new_engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.wasm_gc = config.wasm_function_references = config.wasm_exceptions = True
    config.wasm_threads = config.shared_memory = config.wasm_memory64 = True
    return wasmtime.Engine(config)


def precompile(options: argparse.Namespace) -> int:
    module = wasmtime.Module.from_file(new_engine(), options.module)
    Path(options.output).write_bytes(module.serialize())
    return 0


def run(options: argparse.Namespace) -> int:
    """As `opforge run`, also for what `precompile` has written to a `.cwasm` file."""
    engine, path = new_engine(), options.command[0]
    is_precompiled = path.endswith(".cwasm")
    load = wasmtime.Module.deserialize_file if is_precompiled else wasmtime.Module.from_file
    system = wasmtime.WasiConfig()
    system.argv = options.command
    system.inherit_stdin()
    system.inherit_stdout()
    system.inherit_stderr()
    for folder in options.dir:
        system.preopen_dir(*folder.split("::"))
    store, linker = wasmtime.Store(engine), wasmtime.Linker(engine)
    store.set_wasi(system)
    linker.define_wasi()
    exports = linker.instantiate(store, load(engine, path)).exports(store)
    try:
        result = (exports.get("_start") or exports["main"])(store)
    except wasmtime.ExitTrap as ending:
        return int(ending.code)
    if result is not None:
        print(result)
    return 0


def value_of(ty: wasmtime.ValType, bits: int) -> int | float:
    if str(ty) in FLOAT_FORMATS:
        number, word = FLOAT_FORMATS[str(ty)]
        return float(struct.unpack(number, struct.pack(word, bits))[0])
    return bits - (bits >> 63 << 64)


def is_same(ty: wasmtime.ValType, found: int | float, bits: int) -> bool:
    """Python keeps no NaN's bits."""
    expected = value_of(ty, bits)
    return repr(found) == repr(expected)


def words(text: str) -> list[int]:
    return [int(word, 16) for word in re.findall("[0-9a-f]+", text)]


def holds(store: wasmtime.Store, exports: Mapping[str, Export], event: str) -> bool:
    """Does what a line of `tests/engines/oracle.rs` says was done, and compares the outcome."""
    name, _, rest = event.partition(" ")
    item = exports[bytes.fromhex(name[1:]).decode()]
    if rest.startswith("holds"):
        [bits] = words(rest.removeprefix("holds"))
        if isinstance(item, wasmtime.Global):
            return is_same(item.type(store).content, item.value(store), bits)
        # The package can't read a shared memory.
        return not isinstance(item, wasmtime.Memory) or zlib.adler32(item.read(store)) == bits
    given, _, outcome = rest.partition("]")
    ty = item.type(store)
    try:
        found = item(store, *map(value_of, ty.params, words(given)))
    except (wasmtime.Trap, wasmtime.WasmtimeError):
        return outcome.startswith(":")
    results = found if isinstance(found, list) else [] if found is None else [found]
    expected = words(outcome.removeprefix(" returns"))
    return outcome.startswith(" returns") and all(map(is_same, ty.results, results, expected))


def first_difference(engine: wasmtime.Engine, module: Path, events: list[str]) -> str | None:
    store = wasmtime.Store(engine)
    compiled = wasmtime.Module.from_file(engine, str(module))
    try:
        exports = wasmtime.Instance(store, compiled, []).exports(store)
    except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
        return None if events == ["instantiating traps"] else str(error)
    if events == ["instantiating traps"]:
        return events[0]
    return next((event for event in events if not holds(store, exports, event)), None)


def check(options: argparse.Namespace) -> int:
    engine, agreed, differed, event_count = new_engine(), 0, 0, 0
    for module in sorted(Path(options.folder).glob("*.wasm")):
        events = module.with_suffix(".txt").read_text().splitlines()
        # Each runtime has its own limit.
        if "the heap is full" in events:
            continue
        if difference := first_difference(engine, module, events):
            print(f"{module}: {difference}")
            differed += 1
        else:
            agreed, event_count = agreed + 1, event_count + len(events)
    print(f"{agreed} modules agree, in {event_count} calls and states; {differed} differ")
    return int(differed > 0 or agreed == 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for action, arguments in [(precompile, ["module", "output"]), (check, ["folder"]), (run, [])]:
        command = commands.add_parser(action.__name__)
        command.set_defaults(action=action)
        for argument in arguments:
            command.add_argument(argument)
    command.add_argument("--dir", action="append", default=[], metavar="HOST::GUEST")
    command.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    return int(options.action(options))


if __name__ == "__main__":
    sys.exit(main())
