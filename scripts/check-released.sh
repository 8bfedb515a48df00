#!/usr/bin/env bash
# Checks that what was written against the released commit, or stored with it, still works. It takes that
# commit's machines, tables, profiles and embedding tests from git, and runs them on today's crates.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

released=${RELEASED:-6a9848e}
today=$PWD
work=${CHECK_RELEASED_DIR:-$today/target/released}
export CARGO_TARGET_DIR=$work/target
rm -rf "$work/old" && mkdir -p "$work/old" && cd "$work/old"
git -C "$today" archive "$released" | tar x

# The released machines, WebAssembly's among them, on today's generator.
rm -rf vm-core vm-macros fuzz/Cargo.toml examples/calc-no-std
sed -i -E \
    -e 's#^members = .*#members = ["examples/calc", "examples/forth", "examples/lox", "examples/tutorial"]#' \
    -e '/^default-members/d' \
    -e "s#path = \"(vm-core|vm-macros)\", version = \"[^\"]*\"#path = \"$today/\\1\"#" Cargo.toml
cargo test -q -p calc -p forth -p tutorial
cargo test -q -p lox -- --skip machine_code
cargo test -q -p opforge --test engines -- cases embedding fuel

# A released embedder, and released assembly text, on today's `opforge`.
mkdir -p client/tests/embedder
cp tests/engines/{embedding,fuel,support}.rs client/tests/embedder
printf '#![allow(dead_code)]\nmod embedding;\nmod fuel;\nmod support;\n' >client/tests/embedder/main.rs
printf '[package]\nname = "client"\nedition = "2024"\n[workspace]\n[dependencies]\nopforge = { path = "%s" }\n[profile.dev]\nopt-level = 1\ndebug = false\n' \
    "$today" >client/Cargo.toml
(cd client && cargo test -q)
cargo build -q -p opforge && cp "$CARGO_TARGET_DIR/debug/opforge" released-opforge
[ -n "${OPFORGE:-}" ] || (cd "$today" && cargo build -q -p opforge)
for program in fuzz/seeds/assembler/*.opasm; do
    ./released-opforge disasm "$program" >stored.opasm
    ./released-opforge run stored.opasm >expected.txt
    "${OPFORGE:-$CARGO_TARGET_DIR/debug/opforge}" run stored.opasm | diff expected.txt -
done
echo "what was written against $released still works"
