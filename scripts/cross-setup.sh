#!/usr/bin/env bash
# Installs what scripts/cross.sh needs, and prints the toolchain's folder: the oldest Rust that we
# support with the other targets' standard libraries, a linker for AArch64, and qemu.
#
# OPFORGE_TOOLCHAIN names another folder for the toolchain, which may hold one already.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
toolchain=${OPFORGE_TOOLCHAIN:-$cache/rust-$version}
targets=(aarch64-unknown-linux-gnu wasm32-unknown-unknown aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc)

debian_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross >&2

missing=()
for target in "${targets[@]}"; do
    [ -d "$toolchain/lib/rustlib/$target" ] || missing+=("rust-std-$target=$version")
done
[ -d "$toolchain/lib/rustlib/src/rust/library" ] || missing+=("rust-src=$version")
# Debian 12's qemu keeps a record of every page that was ever reserved, so guard pages exhaust its memory.
[ -x "$toolchain/bin/qemu-execve-aarch64" ] || missing+=(qemu-execve-aarch64=10.2)
if [ ${#missing[@]} -gt 0 ]; then
    if ! command -v micromamba >/dev/null; then
        echo "error: install micromamba, which is needed to fetch ${missing[*]}" >&2
        exit 1
    fi
    action=create
    [ ! -d "$toolchain/conda-meta" ] || action=install
    micromamba "$action" --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge \
        "rust=$version" "${missing[@]}" >&2
fi
echo "$toolchain"
