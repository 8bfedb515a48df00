#!/usr/bin/env bash
# Runs each fuzz target in turn, and stops at the first that fails.
#
#   usage: fuzz.sh [SECONDS [TARGET...]]      (default: 600 seconds for each of fuzz/targets)
#
# What it has learnt stays in fuzz/corpus, and an input that fails goes to fuzz/artifacts.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

PATH=$PATH:$cache/tools/bin
command -v cargo-fuzz >/dev/null || cargo install --quiet --locked cargo-fuzz --root "$cache/tools"

seconds=${1:-600}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <(cargo fuzz list)

for target in "${targets[@]}"; do
    mkdir -p "fuzz/corpus/$target"
    [ ! -d "fuzz/seeds/$target" ] || cp "fuzz/seeds/$target"/* "fuzz/corpus/$target"
    # Sanitizers need nightly Rust, and can't see into generated machine code.
    step "fuzz $target" cargo fuzz run --dev --sanitizer none --features libfuzzer \
        --target-dir "$cache/fuzz" "$target" -- -max_total_time="$seconds" -max_len=4096 -timeout=20
done
