#!/usr/bin/env bash
# Runs random modules of WebAssembly 3.0 on every engine, and then on Wasmtime.
#
#   usage: wasmtime-differential.sh [MODULES [FIRST_SEED]]      (default: 2000 from seed 0)
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

find_wasmtime
export OPFORGE_MODULES=${1:-2000} OPFORGE_SEED=${2:-0} OPFORGE_SAVE=$cache/random-modules
rm -rf "$OPFORGE_SAVE" && mkdir "$OPFORGE_SAVE"
step "every engine" cargo test --package opforge --test engines oracle::random_modules_of_version_3
step "Wasmtime" "${wasmtime[@]}" check "$OPFORGE_SAVE"
