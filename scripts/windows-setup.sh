#!/usr/bin/env bash
# Adds to the toolchain in $1 what builds and runs programs for Windows: its standard library, a linker, and Wine.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

toolchain=$1
target=x86_64-pc-windows-gnu
libraries=$toolchain/lib/rustlib/$target/lib
export WINEPREFIX=$cache/wine WINEDEBUG=-all

# conda-forge has only the source of this one. It is written in unstable Rust, as every standard library is.
standard_library() {
    local source=$toolchain/lib/rustlib/src/rust/library built=$cache/windows-std part
    export RUSTC_BOOTSTRAP=1 RUSTC=$toolchain/bin/rustc
    __CARGO_DEFAULT_LIB_METADATA=std RUSTFLAGS="-Zforce-unstable-if-unmarked --cap-lints allow" \
        CARGO_PROFILE_RELEASE_OPT_LEVEL=1 "$toolchain/bin/cargo" build --quiet --locked --release --target "$target" \
        --manifest-path "$source/sysroot/Cargo.toml" --features backtrace,panic-unwind --target-dir "$built"
    mkdir -p "$built/lib"
    cp "$built/$target"/release/deps/*.{rlib,rmeta} "$built/lib"
    for part in rsbegin rsend; do
        "$RUSTC" --target "$target" --emit obj --cap-lints allow -o "$built/lib/$part.o" "$source/rtstartup/$part.rs"
    done
    mkdir -p "${libraries%/lib}"
    mv "$built/lib" "$libraries"
    rm -r "$built"
}

# Rust's programs get random numbers from a library of Windows 10 that Wine 8 lacks.
random_numbers() {
    x86_64-w64-mingw32-gcc -shared -O -o "$1" -x c - -ladvapi32 <<'END'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
END
}

debian_packages wine wine64 gcc-mingw-w64-x86-64-win32
[ -d "$libraries" ] || (standard_library)
[ -d "$WINEPREFIX" ] || wine wineboot --init 2>/dev/null
mkdir -p target/windows
random_numbers target/windows/bcryptprimitives.dll
cp target/windows/bcryptprimitives.dll "$WINEPREFIX/drive_c/windows/system32"
