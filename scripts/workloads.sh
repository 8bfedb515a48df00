#!/usr/bin/env bash
# Runs C programs on each engine at scale 1, and requires the native build's output.
#
#   usage: workloads.sh [WORKLOAD...]      (default: all of benches/workloads)
#
# OPFORGE is the command to test (default: a debug build), and ENGINES the engines (default: all).
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

debian_packages clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32
find_opforge
read -ra engines <<<"${ENGINES:-switch token direct template subroutine inline jit tiered}"
setups=("${engines[@]}")
[[ ${engines[*]} != *tiered* ]] || setups+=("tiered --speculate-after "{1,"2 --stress-exits"})
built=${OPFORGE_WORKLOADS:-$cache/workloads}

if [ $# -eq 0 ]; then
    for driver in benches/workloads/drivers/*.c; do set -- "$@" "$(basename "$driver" .c)"; done
fi
for name; do
    [ -f "$built/expected/$name.txt" ] || benches/workloads/build.sh "$built" "$name"
    expected=$("$built/native/$name" 1)
    for setup in "${setups[@]}"; do
        echo "$name on $setup"
        read -ra flags <<<"$setup"
        actual=$("${opforge[@]}" run --engine "${flags[@]}" "$built/wasm/$name.wasm" 1)
        diff <(echo "$expected") <(echo "$actual")
    done
done

echo "the C library's use of WASI"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
mkdir "$scratch"/{native,guest}
clang-19 tests/wasi/libc.c -o "$scratch/libc"
clang-19 --target=wasm32-wasi tests/wasi/libc.c -o "$scratch/libc.wasm"
(cd "$scratch/native" && ../libc >../expected)
(cd "$scratch/guest" && "${opforge[@]}" run --dir . ../libc.wasm >../actual)
diff "$scratch"/{expected,actual}
