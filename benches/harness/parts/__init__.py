"""What is measured. A part builds what it needs, and returns the function that measures."""

from collections.abc import Callable

from ..report import Measurement
from ..settings import Settings
from . import builds, embedded, java, ladder, lox, lua, sqlite, version3, workloads

PARTS: dict[str, Callable[[Settings], Measurement]] = {
    "compilers": workloads.compilers,
    "interpreters": workloads.interpreters,
    "vectors": version3.vectors,
    "objects": version3.objects,
    "threads": version3.threads,
    "compile": sqlite.compile_time,
    "startup": sqlite.startup,
    "lox": lox.against_lua,
    "lua": lua.against_reference,
    "calls": embedded.calls,
    "control": embedded.control,
    "scaling": embedded.scaling,
    "ladder": ladder.ladder,
    "java": java.against_hotspot,
    "builds": builds.build_times,
}
