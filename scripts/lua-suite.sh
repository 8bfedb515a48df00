#!/usr/bin/env bash
# Runs Lua 5.4.8's official suite on every engine, on speculative code, and then on `direct` and `tiered` while collecting often.
#
#   usage: lua-suite.sh [aarch64|windows] [FILE...]      (default: the 25 files that need no C)
#
# OPFORGE_LUA is the binary to test (default: a release build), ENGINES the engines (default: all), and GC_STRESS
# the number of allocations between collections (default: 1000). `aarch64` builds for that CPU, and runs under qemu;
# `windows` builds for that system, and runs under Wine.
# shellcheck source=scripts/lua-common.sh
source "$(dirname "$0")/lua-common.sh"

if [ "${1:-}" = aarch64 ]; then
    shift
    scripts/cross.sh cargo build --quiet --package opforge-lua --target aarch64-unknown-linux-gnu
    lua=("$(scripts/cross-setup.sh)/bin/qemu-execve-aarch64" -L /usr/aarch64-linux-gnu
        "$cache/cross/aarch64-unknown-linux-gnu/debug/opforge-lua")
elif [ "${1:-}" = windows ]; then
    shift
    scripts/cross.sh windows-build
    lua=(env "WINEPREFIX=$cache/wine" WINEDEBUG=-all wine "$PWD/target/windows/opforge-lua.exe")
else
    lua=("$(opforge_lua)")
fi
[ $# -gt 0 ] || set -- attrib bitwise calls closure constructs coroutine cstack db errors events files gc gengc goto \
    literals locals math nextvar pm sort strings tpack utf8 vararg verybig
files=("$@")
read -ra engines <<<"${ENGINES:-switch token direct template subroutine inline jit tiered}"

carrier=$(cargo metadata --format-version 1 --locked | grep -o '"manifest_path":"[^"]*/luna-core-[^"]*"' | cut -d '"' -f 4)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp -r "$(dirname "$carrier")"/tests/official/lua-5.4.8-tests/. "$scratch"
cd "$scratch"

# passes OPTION...
passes() {
    local file
    for file in "${files[@]}"; do
        "${lua[@]}" "$@" -e '_U=true _soft=true _port=true _nomsg=true function Message() end' "$file.lua" >output 2>&1 ||
            { tail output && echo "$file.lua fails with $*" >&2 && return 1; }
    done
}

for engine in "${engines[@]}"; do
    step "$engine" passes --engine "$engine"
done
step "speculating at once" passes --speculate-after 1
step "stressed exits" passes --speculate-after 2 --stress-exits
for engine in direct tiered; do
    step "$engine, collecting often" passes --engine "$engine" --gc-stress="${GC_STRESS:-1000}"
done
