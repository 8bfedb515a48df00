#!/usr/bin/env bash
# Runs random Lua programs on every engine, with and without --gc-stress, and requires what Lua 5.4.8 prints.
#
#   usage: lua-differential.sh [PROGRAMS [FIRST_SEED]]      (default: 2000 from seed 1)
#
# OPFORGE_LUA is the binary to test (default: a release build), and ENGINES the engines (default: all).
# RANDOM_PROGRAM is the generator (default: a release build of that example).
# The first disagreement ends the run, and its program is kept.
# shellcheck source=scripts/lua-common.sh
source "$(dirname "$0")/lua-common.sh"

programs=${1:-2000} first=${2:-1} batch=200 patience=120
read -ra engines <<<"${ENGINES:-switch token direct template subroutine inline jit tiered}"
lua=$(opforge_lua)

oracle=$cache/lua-5.4.8
[ -x "$oracle/bin/lua" ] ||
    micromamba create --yes --quiet --prefix "$oracle" --override-channels --channel conda-forge lua=5.4.8

[ -n "${RANDOM_PROGRAM:-}" ] || cargo build --quiet --release --package opforge-lua --example random_program
generate=$(realpath -e "${RANDOM_PROGRAM:-${CARGO_TARGET_DIR:-target}/release/examples/random_program}")

# agrees SEED OPTION...
agrees() {
    local seed=$1 status=0
    shift
    timeout "$patience" "$lua" "$@" "$seed.lua" >actual 2>&1 || status=$?
    if [ "$status" = 0 ] && cmp -s expected actual; then return 0; fi
    diff --text expected actual | head -n 20 || true
    echo "seed $seed disagrees, with status $status: cd $PWD && $lua $* $seed.lua" >&2
    return 1
}

compare() {
    local start seed engine end=$((first + programs))
    for ((start = first; start < end; start += batch)); do
        echo "from seed $start"
        "$generate" "$start" "$batch" .
        for ((seed = start; seed < start + batch && seed < end; seed++)); do
            "$oracle/bin/lua" "$seed.lua" >expected
            for engine in "${engines[@]}"; do
                agrees "$seed" --engine "$engine"
                agrees "$seed" --engine "$engine" --gc-stress
            done
            agrees "$seed" --speculate-after 1
            agrees "$seed" --speculate-after 3 --stress-exits --gc-stress
        done
        rm ./*.lua
    done
}

# The programs that get hot and then break an assumption, of which one process runs many.
compare_assumptions() {
    local setup flags
    "$oracle/bin/lua" "$assumptions" "$first" "$programs" >expected
    for setup in "--engine direct" "--engine jit" --speculate-after\ {1,4,20} "--speculate-after 8 --stress-exits"; do
        echo "$setup"
        read -ra flags <<<"$setup"
        "$lua" "${flags[@]}" "$assumptions" "$first" "$programs" | diff expected -
    done
}

assumptions=$PWD/examples/lua/tests/lua/assumptions/main.lua
scratch=$(mktemp -d "$cache/lua-differential.XXXXXX")
cd "$scratch"
step "$programs random Lua programs" compare
step "$programs that break assumptions" compare_assumptions
rm -r "$scratch"
