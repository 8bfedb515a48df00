#!/usr/bin/env bash
# Uses the last commit as a stranger would: from its packages, from its git URL, and installed.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

checkout=$PWD
url=file://$checkout
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "$url" "$scratch/clone"
cd "$scratch"

# Unoptimised, with one target folder, so that other people's crates are built once and quickly.
export CARGO_TARGET_DIR=$cache/package CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false

# outside_crate NAME SOURCE [MORE]: builds and runs calc with just our two crates, each from SOURCE, in
# which CRATE stands for its name. MORE ends the manifest.
outside_crate() {
    local crate
    mkdir "$1"
    cp -r clone/examples/calc/{src,opcodes.toml} "$1"
    {
        printf '[package]\nname = "%s"\nedition = "2024"\n\n[dependencies]\n' "$1"
        for crate in vm-core vm-macros; do echo "$crate = { ${2//CRATE/$crate} }"; done
        echo "${3:-}"
    } >"$1/Cargo.toml"
    (cd "$1" && cargo run --quiet | tee output && grep -qw 12 output)
}

packages() {
    local crate version
    version=$(sed -n 's/^version = "\(.*\)"/\1/p' clone/Cargo.toml)
    # This also builds each crate from nothing but the packages.
    (cd clone && cargo package --quiet --package vm-spec --package vm-codegen --package vm-core --package vm-heap --package vm-macros --package opforge)
    for crate in vm-spec vm-codegen vm-core vm-heap vm-macros opforge; do
        tar -xzf "$CARGO_TARGET_DIR/package/$crate-$version.crate"
        ls "$crate-$version"/LICENSE-{APACHE,MIT} >/dev/null
    done
    outside_crate from-packages "path = \"../CRATE-$version\"" \
        "$(printf '[patch.crates-io.%s]\npath = "../%s"\n' vm-spec "vm-spec-$version" vm-codegen "vm-codegen-$version")"
}

installed() {
    cargo install --quiet --debug --git "$url" --root installed opforge lox opforge-lua
    [ "$(echo 'print 4 * 3;' | installed/bin/lox /dev/stdin)" = 12 ]
    [ "$(installed/bin/opforge-lua -e 'print(4 * 3)')" = 12 ]
    printf 'i32_const 4\ni32_const 3\ni32_mul\nhalt\n' >twelve.opasm
    [ "$(installed/bin/opforge run twelve.opasm)" = 12 ]
}

step "an outside crate, from the packages" packages
step "an outside crate, from git" outside_crate from-git "git = \"$url\""
step "cargo install --git" installed
