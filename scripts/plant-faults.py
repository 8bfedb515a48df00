#!/usr/bin/env python3
"""Plants faults in the speculating tier, and requires that the default tests catch each one.

A copy of the checkout is built once with them all, and a variable turns on one at a time.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = Path(os.environ.get("OPFORGE_CACHE", ROOT / "target/cache")) / "planted"

CARGO_TEST = ["cargo", "test", "--quiet", "--package", "vm-core", "--package", "opforge-lua"]
# Parts of `cargo test --workspace`, quickest first.
SUITES = [
    "--test control -- facts:: sinking:: speculating::",
    "--test lua -- random::programs_that_break",
    "--test control",
    "--test lua -- random::engines cases:: official::",
    "--test runtime -- testers::",
]
PATIENCE_SECONDS = 600


def plant(source: str, number: int, right: str, wrong: str) -> str:
    pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", right)))
    is_on = f'std::env::var("PLANTED").is_ok_and(|it| it == "{number}")'
    lazy = "std::sync::LazyLock"
    switch = f"{{ static ON: {lazy}<bool> = {lazy}::new(|| {is_on}); *ON }}"
    both = f"(if {switch} {{ {wrong} }} else {{ {right} }})"
    planted, count = re.subn(pattern, lambda _: both, source)
    if count != 1:
        sys.exit(f"`{right}` stands {count} times in its file")
    return planted


def make_copy() -> list[str]:
    """Gives the names of the faults, by their numbers."""
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    for name in listed.split("\0")[:-1]:
        (COPY / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, COPY / name)
    names: list[str] = []
    files = tomllib.loads((ROOT / "scripts/planted-faults.toml").read_text())
    for file, faults in files.items():
        source = (COPY / file).read_text()
        for name, (right, wrong) in faults.items():
            source = plant(source, len(names), right, wrong)
            names.append(name)
        (COPY / file).write_text("#![allow(unused_parens)]\n" + source)
    return names


def first_failure(fault: int | None) -> str | None:
    for suite in SUITES:
        command = ["timeout", str(PATIENCE_SECONDS), *CARGO_TEST, *suite.split()]
        environment = os.environ | {"PLANTED": str(fault)}
        run = subprocess.run(command, cwd=COPY, env=environment, capture_output=True, check=False)
        if run.returncode != 0:
            return suite
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", type=int, help="only these numbers")
    chosen = parser.parse_args().faults
    names = make_copy()
    # In a shared folder, cargo would take the copy's crates for the checkout's.
    os.environ["CARGO_TARGET_DIR"] = str(COPY / "target")
    targets = ["--no-run", "--test", "control", "--test", "runtime", "--test", "lua"]
    subprocess.run([*CARGO_TEST, *targets], cwd=COPY, check=True)
    if suite := first_failure(None):
        sys.exit(f"`{suite}` fails with no fault")
    escaped = 0
    for number in chosen or range(len(names)):
        suite = first_failure(number)
        print(f"{number:2} {names[number]}: {suite or 'ESCAPED'}", flush=True)
        escaped += suite is None
    sys.exit(f"{escaped} escaped" if escaped else 0)


if __name__ == "__main__":
    main()
