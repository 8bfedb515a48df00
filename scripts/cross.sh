#!/usr/bin/env bash
# Tries the other targets from x86-64 Linux, all with the oldest Rust that we support.
#
#   usage: cross.sh [check] [no-std] [wasm32] [aarch64] [aarch64-workloads] [macos] [windows]      (default: all those)
#          cross.sh [aarch64-brief] [windows-brief] [windows-build]
#          cross.sh cargo ARGUMENT...       such as: cargo test --target aarch64-unknown-linux-gnu
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

toolchain=$(scripts/cross-setup.sh)
built=$cache/cross
arm=aarch64-unknown-linux-gnu
windows=x86_64-pc-windows-gnu
qemu="$toolchain/bin/qemu-execve-aarch64 -L /usr/aarch64-linux-gnu"

commands=(--package opforge --package lox --package opforge-lua)

cross_cargo() {
    RUSTC=$toolchain/bin/rustc RUSTDOC=$toolchain/bin/rustdoc CARGO_TARGET_DIR=$built \
        CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$qemu \
        WINEPREFIX=$cache/wine WINEDEBUG=-all "$toolchain/bin/cargo" --config "target.$windows.runner='wine'" "$@"
}

check() {
    cross_cargo check "${commands[@]}" \
        --target x86_64-unknown-linux-gnu --target aarch64-apple-darwin --target x86_64-apple-darwin \
        --target x86_64-pc-windows-msvc
}

# The module has its own panic handler, so it doesn't link if anything brings in `std`.
no_std() {
    local engine answer
    cross_cargo rustc --package calc-no-std --target wasm32-unknown-unknown --crate-type cdylib
    find_opforge
    for engine in direct jit; do
        answer=$("${opforge[@]}" run --engine "$engine" --invoke answer \
            "$built/wasm32-unknown-unknown/debug/calc_no_std.wasm")
        echo "calc inside opforge, on $engine: $answer"
        [ "$answer" = 12 ]
    done
}

# inside_opforge GUEST "COMMAND" PROGRAM...: each must print and end as the command has it. `--invoke` prints the status last.
inside_opforge() {
    local guest=$1 program engine expected status native
    read -ra native <<<"$2"
    cross_cargo rustc --package guests-on-wasm32 --features "$guest" --target wasm32-unknown-unknown --crate-type cdylib
    for program in "${@:3}"; do
        status=0
        expected=$("${native[@]}" <"$program" 2>/dev/null) || status=$?
        for engine in 0 1 2 3; do
            "${opforge[@]}" run --invoke "$guest" "$built/wasm32-unknown-unknown/debug/guests_on_wasm32.wasm" "$engine" \
                <"$program" | diff <(printf '%s\n' "$expected" "$status") -
        done
        echo "$program: the same on all four engines"
    done
}

wasm32() {
    # With the features of the tests, so that nothing is built again after them.
    cargo test --quiet --workspace --no-run
    find_opforge
    inside_opforge lox "target/debug/lox /dev/stdin" tests/wasm32/endless.lox benches/lox/{parser,scheduler,trees}.lox
    inside_opforge lua "target/debug/opforge-lua -" tests/wasm32/*.lua
}

aarch64() {
    # The tests that run cargo would only build for the host again.
    cross_cargo test --target "$arm" --workspace --tests -- \
        --skip a_lowered_row_and_a_stub --skip each_mistake_has_its_message --skip rustc_points_into_the_table
}

aarch64_brief() {
    # The skipped suites run large or many programs, which is slow in an emulator; `aarch64` has them.
    # The scripts of 3.0 repeat those of 2.0 and of the proposals. The setups that are left out make no other machine code.
    OPFORGE_ENGINES=direct,template,subroutine,inline-0,jit,jit-checked,tiered-1,tiered-stressed \
        cross_cargo test --target "$arm" --package opforge --package lox --test engines --test golden --test lox -- \
        --skip scale:: --skip limits:: --skip oracle:: --skip the_scripts_of_version_3
}

aarch64_workloads() {
    # This builds the command too, and with the features of the tests, so only once for both.
    cross_cargo test --target "$arm" --workspace --tests --no-run
    # The other three engines are the same Rust on every CPU, and take longest in an emulator.
    ENGINES=${ENGINES:-template subroutine inline jit tiered} \
        OPFORGE="$qemu $built/$arm/debug/opforge" scripts/workloads.sh
}

macos() {
    # The golden code rests on guard pages, so it is not among these. The interpreters do nothing differently there.
    OPFORGE_AS_ON_MACOS=1 OPFORGE_ENGINES=${OPFORGE_ENGINES:-template,subroutine,inline-0,jit,tiered-1,tiered-stressed} \
        cross_cargo test --target "$arm" --no-fail-fast "${commands[@]}" --package vm-core \
        --test engines --test lox --test lua --test runtime --test control
}

windows_build() {
    scripts/windows-setup.sh "$toolchain"
    # A test is built with them, so that they have the features of the tests, and nothing is built twice.
    cross_cargo test --quiet --target "$windows" "${commands[@]}" --test lox --test lua --test imports --no-run
    cp "$built/$windows"/debug/{opforge,lox,opforge-lua}.exe target/windows
}

windows_suites() {
    windows_build
    # Lua's official suite is found by running cargo, which a program under Wine can't. The script finds it from outside.
    cross_cargo test --target "$windows" --no-fail-fast "${commands[@]}" --package vm-core \
        --test engines --test cli --test wasi --test lox --test lua --test runtime --test control -- --skip official::
    scripts/lua-suite.sh windows
}

windows_brief() {
    scripts/windows-setup.sh "$toolchain"
    # Optimising would take longer than these few tests do, and so would the other two interpreters.
    CARGO_PROFILE_DEV_OPT_LEVEL=0 OPFORGE_OPTIONS=interpreters=direct OPFORGE_ENGINES=template,jit,tiered-stressed \
        cross_cargo test --target "$windows" --package opforge --test engines --test wasi -- \
        embedding:: exceptions:: memories:: files:: directories::
}

if [ "${1:-}" = cargo ]; then
    shift
    cross_cargo "$@"
    exit
fi
[ $# -gt 0 ] || set -- check no-std wasm32 aarch64 aarch64-workloads macos windows
for part; do
    case $part in
    check) step "check for Linux, macOS and Windows" check ;;
    no-std) step "no_std, as wasm32 inside opforge" no_std ;;
    wasm32) step "Lox and Lua, as wasm32 inside opforge" wasm32 ;;
    aarch64) step "tests on AArch64" aarch64 ;;
    aarch64-brief) step "the main suites on AArch64" aarch64_brief ;;
    aarch64-workloads) step "workloads on AArch64" aarch64_workloads ;;
    macos) step "the configuration of macOS, on AArch64" macos ;;
    windows-build) step "the commands for Windows" windows_build ;;
    windows) step "tests under Wine" windows_suites ;;
    windows-brief) step "a few suites under Wine" windows_brief ;;
    *) echo "unknown part '$part'; see the top of $0" >&2 && exit 2 ;;
    esac
done
