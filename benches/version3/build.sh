#!/usr/bin/env bash
# Builds the C programs here into OUT_DIR/NAME.wasm, with the tools of ../workloads/build.sh.
set -euo pipefail
here=$(dirname "$0") out=${1:?usage: $0 OUT_DIR} clang=${CLANG:-clang-19}
mkdir -p "$out"
for name in sgemm blend scan; do
    "$clang" --target=wasm32-wasi -O2 -msimd128 "$here/$name.c" -o "$out/$name.wasm"
done
"$clang" --target=wasm32 -O2 -matomics -mbulk-memory -nostdlib "$here/parallel.c" -o "$out/parallel.wasm" \
    -Wl,--no-entry,--shared-memory,--import-memory,--max-memory=1048576
