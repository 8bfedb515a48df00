#!/usr/bin/env bash
# Records the profiles that the three tables name. The benchmark's headlines are of programs that no profile has seen,
# so never add one that is in HELD_OUT of benches/harness/programs.py, or in a folder named held-out.
#
# OPFORGE, LOX and OPFORGE_LUA are the commands to record with (default: release builds).
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

[[ ${OPFORGE:-} && ${LOX:-} && ${OPFORGE_LUA:-} ]] || cargo build --quiet --release -p opforge -p lox -p opforge-lua
built=${OPFORGE_WORKLOADS:-$cache/workloads}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# The largest comes first, because a file keeps only as many superinstructions as its programs support.
for workload in sqlite:1 lua:1 zstd:1 bzip2:1 zlib:1 nbody:1 fib:28; do
    name=${workload%:*}
    [ -f "$built/wasm/$name.wasm" ] || benches/workloads/build.sh "$built" "$name"
    "${OPFORGE:-target/release/opforge}" profile --merge --output "$scratch/wasm" \
        "$built/wasm/$name.wasm" "${workload#*:}"
done
mv "$scratch/wasm" opcodes.profile

for program in benches/lox/{allocation,calls,closures,fields,floats,globals,methods,strings}.lox; do
    "${LOX:-target/release/lox}" --engine direct --profile "$scratch/lox" "$program" >/dev/null
done
mv "$scratch/lox" examples/lox/opcodes.profile

packages=$(scripts/lua-fetch.sh)
for program in benches/lua/*.lua; do
    "${OPFORGE_LUA:-target/release/opforge-lua}" --profile "$scratch/lua" "$program" 0.05 "$packages" >/dev/null
done
mv "$scratch/lua" examples/lua/opcodes.profile
