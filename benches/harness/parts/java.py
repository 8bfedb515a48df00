"""`template` beside the interpreter that it is modelled on, HotSpot's."""

from .. import ours, peers, programs
from ..process import Command, build
from ..programs import Workload
from ..report import Measurement, ratios
from ..settings import BENCHES, CACHE, Settings
from ..timing import Race, Times, best_times

CLASSES = {"fib": "Fib", "nbody": "Nbody"}


def against_hotspot(settings: Settings) -> Measurement:
    java, javac = (peers.system(name, "default-jdk-headless") for name in ("java", "javac"))
    classes = CACHE / "java"
    build([javac, "-d", classes, *(BENCHES / "java").glob("*.java")])
    usual = {"template": ["--engine", "template"]}
    engines = ours.contenders(settings, "opforge", ["run"], usual)
    workloads = programs.workloads(settings, settings.programs(list(CLASSES)))

    def times(workload: Workload, scale: str) -> dict[str, float]:
        commands: dict[str, Command] = {
            "java -Xint": [java, "-Xint", "-cp", classes, CLASSES[workload.name], scale]
        }
        commands |= {name: [*command, workload.module, scale] for name, command in engines.items()}
        return best_times(Race(commands, workload.expected(scale)), settings.rounds)

    def less_startup(workload: Workload) -> dict[str, float]:
        whole, startup = times(workload, workload.scale(5)), times(workload, "0")
        return {name: whole[name] - startup[name] for name in whole}

    caption = "CPU time relative to `java -Xint`, less each one's time at scale 0."
    return lambda: [
        ratios(caption, Times({w.name: less_startup(w) for w in workloads}), "java -Xint")
    ]
