#!/usr/bin/env bash
# Builds the benchmark workloads: C programs whose sources ship inside crates.
#
#   usage: build.sh OUT_DIR [WORKLOAD...]      (default: all of them)
#
# Writes OUT_DIR/wasm/NAME.wasm, OUT_DIR/native/NAME and OUT_DIR/expected/NAME.txt (what
# the native build prints at the default scale). Scratch files go to OUT_DIR/build.
#
# Needs cargo and, on Debian 12: clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32
# Settings: CLANG, NATIVE_CC (default: CLANG), WASM_CFLAGS (extra flags, such as
# -mbulk-memory or --sysroot=DIR), TARGETS (default: "wasm native").
set -euo pipefail

all=(fib nbody zlib bzip2 zstd lua sqlite matrix stencil sorting xz brotli webp pcre2 secp256k1 samplerate treesitter)
[ $# -ge 1 ] || { echo "usage: $0 OUT_DIR [WORKLOAD...]; workloads: ${all[*]}" >&2; exit 2; }
drivers=$(cd "$(dirname "${BASH_SOURCE[0]}")/drivers" && pwd)
mkdir -p "$1"/{wasm,native,expected,build}
out=$(cd "$1" && pwd)
shift
[ $# -ge 1 ] || set -- "${all[@]}"
clang=${CLANG:-clang-19}
native_cc=${NATIVE_CC:-$clang}
read -ra wasm_cflags <<<"${WASM_CFLAGS:-}"

# crate NAME VERSION: unpacks that crate through cargo and sets $src. No build script runs.
crate() {
    local dir=$out/build/crates/$1-$2
    src=$dir/vendor/$1
    [ -f "$dir/unpacked" ] && return
    mkdir -p "$dir"
    cat >"$dir/Cargo.toml" <<EOF
[package]
name = "sources"
version = "0.0.0"
edition = "2021"
[lib]
path = "none.rs"
[dependencies]
$1 = { version = "=$2", default-features = false }
[workspace]
EOF
    (cd "$dir" && touch none.rs && cargo vendor --quiet >/dev/null && touch unpacked)
}

# embed FILE: makes drivers/FILE available to C as the byte list "FILE.inc".
embed() { od -An -v -tu1 "$drivers/$1" | sed 's/[0-9][0-9]*/&,/g' >"$out/build/$1.inc"; }

# recipe NAME: sets the sources and flags of one workload.
recipe() {
    sources=() flags=() src=$drivers
    case $1 in
    fib) flags=(-fno-optimize-sibling-calls) ;;
    nbody | matrix | stencil | sorting) ;;
    zlib)
        crate libz-sys 1.1.33
        sources=("$src"/src/zlib/{adler32,compress,crc32,deflate,inffast,inflate,inftrees,trees,uncompr,zutil}.c)
        flags=(-I"$src/src/zlib") ;;
    bzip2)
        crate bzip2-sys 0.1.13
        sources=("$src"/bzip2-1.0.8/{blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c)
        flags=(-I"$src/bzip2-1.0.8" -DBZ_NO_STDIO) ;;
    zstd)
        crate zstd-sys 2.2.1
        sources=("$src"/zstd/lib/{common,compress,decompress}/*.c)
        flags=(-I"$src/zstd/lib" -DZSTD_DISABLE_ASM -DZSTD_TRACE=0 -DDYNAMIC_BMI2=0) ;;
    lua)
        crate lua-src 551.1.1
        embed bench.lua
        sources=("$src"/lua-5.4.9/l{api,auxlib,baselib,code,ctype,debug,do,dump,func,gc,lex,mathlib,mem,object}.c
            "$src"/lua-5.4.9/l{opcodes,parser,state,string,strlib,table,tablib,tm,undump,vm,zio}.c)
        # Fixed seeds keep hashing and sort pivots the same from run to run.
        flags=(-I"$src/lua-5.4.9" -I"$drivers/lua-shim" -Dl_signalT=int '-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0') ;;
    sqlite)
        crate libsqlite3-sys 0.41.0
        sources=("$src/sqlite3/sqlite3.c")
        flags=(-I"$src/sqlite3" -DSQLITE_{OS_OTHER=1,THREADSAFE=0,TEMP_STORE=3,OMIT_LOAD_EXTENSION,OMIT_WAL,OMIT_LOCALTIME}) ;;
    xz)
        crate lzma-sys 0.1.20
        local lzma=$src/xz-5.2/src/liblzma
        sources=("$lzma"/common/{block,filter,index,stream_buffer,stream_flags,vli}*.c
            "$lzma"/common/{common,stream_decoder}.c "$lzma"/check/{check,crc{32,64}_{fast,table}}.c "$lzma"/lz/*.c
            "$lzma"/lzma/{fastpos_table,lzma*}.c "$lzma/rangecoder/price_table.c")
        # MYTHREAD_H leaves out the header for threads, which needs signals.
        flags=(-I"$lzma"/{api,check,common,delta,lz,lzma,rangecoder,simple,../common} -DMYTHREAD_H
            -DHAVE_{STDBOOL_H,STDINT_H,STRING_H,CHECK_CRC{32,64},{EN,DE}CODER_LZMA{1,2},MF_{HC,BT}4}) ;;
    brotli)
        crate brotli-sys 0.3.2
        sources=("$src"/brotli/{common,dec,enc}/*.c)
        flags=(-I"$src/brotli/include") ;;
    webp)
        crate libwebp-sys 0.14.5
        sources=("$src"/vendor/{sharpyuv,src/{dec,dsp,enc,utils}}/*.c)
        # The native build runs the same C, and not the library's vector code.
        flags=(-I"$src/vendor" -U__SSE2__ -U__ARM_NEON -U__ARM_NEON__) ;;
    pcre2)
        crate pcre2-sys 0.2.10
        sources=("$src"/upstream/src/pcre2_{auto_possess,chartables,chkdint,compile,compile_class,context,extuni}.c
            "$src"/upstream/src/pcre2_{find_bracket,match,match_data,newline,ord2utf,script_run,string_utils}.c
            "$src"/upstream/src/pcre2_{study,tables,ucd,valid_utf,xclass}.c)
        flags=(-I"$src/upstream/include" -DHAVE_{CONFIG_H,MEMMOVE} -DPCRE2_CODE_UNIT_WIDTH=8 -DSUPPORT_UNICODE) ;;
    secp256k1)
        crate secp256k1-sys 0.14.1
        sources=("$src"/depend/secp256k1/src/{secp256k1,precomputed_ecmult,precomputed_ecmult_gen}.c)
        # WebAssembly has no 128-bit product, so both builds take the library's code for 32-bit limbs.
        flags=(-I"$src/depend/secp256k1/include" -DUSE_FORCE_WIDEMUL_INT64 -DECMULT_WINDOW_SIZE=8) ;;
    samplerate)
        crate libsamplerate-sys 0.1.12
        sources=("$src"/libsamplerate/src/*.c)
        flags=(-I"$src/libsamplerate/src" -DCPU_CLIPS_{POSITIVE=0,NEGATIVE=0} '-DPACKAGE=""' '-DVERSION=""') ;;
    treesitter)
        crate tree-sitter-c 0.24.2
        sources=("$src/src/parser.c")
        crate tree-sitter 0.27.3
        sources+=("$src/src/lib.c")
        flags=(-I"$src/include" -I"$src/src") ;;
    *) echo "unknown workload '$1'; workloads: ${all[*]}" >&2; exit 2 ;;
    esac
    sources+=("$drivers/$1.c")
    flags+=(-O2 -DNDEBUG -w -ffp-contract=off -fno-math-errno -I"$out/build" "-ffile-prefix-map=$src=.")
}

for name in "$@"; do
    recipe "$name"
    for target in ${TARGETS:-wasm native}; do
        echo "building $name ($target)" >&2
        if [ "$target" = wasm ]; then
            # Linking without -O keeps clang from running a wasm-opt that happens to be on PATH.
            # --compress-relocations drops the 5-byte LEB padding, which wasm3 rejects in call_indirect.
            objects=$out/build/objects/$name
            rm -rf "$objects" && mkdir -p "$objects"
            for i in "${!sources[@]}"; do
                "$clang" --target=wasm32-wasi "${flags[@]}" "${wasm_cflags[@]}" \
                    -c "${sources[i]}" -o "$objects/$((100 + i)).o"
            done
            "$clang" --target=wasm32-wasi "${wasm_cflags[@]}" "$objects"/*.o \
                -Wl,--strip-all,--compress-relocations,--stack-first,-z,stack-size=1048576 -o "$out/wasm/$name.wasm"
        else
            "$native_cc" "${flags[@]}" "${sources[@]}" -lm -s -o "$out/native/$name"
            "$out/native/$name" >"$out/expected/$name.txt"
        fi
    done
done
