#!/usr/bin/env bash
# Runs the test suites of real Lua programs and libraries.
#
#   usage: lua-packages.sh [PACKAGE...]      (default: fennel luacheck dkjson luaunit argparse inspect)
#
# OPFORGE_LUA is the binary to test (default: a release build).
# shellcheck source=scripts/lua-common.sh
source "$(dirname "$0")/lua-common.sh"

lua=$(opforge_lua)
packages=$(scripts/lua-fetch.sh)
helpers=$PWD/examples/lua/tests/packages
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Suites start another Lua by these names.
mkdir "$scratch/bin"
ln -s "$lua" "$scratch/bin/lua"
ln -s "$lua" "$scratch/bin/lua5.4"
export PATH=$scratch/bin:$PATH
libraries=$packages/usr/share/lua/5.4
export LUA_PATH="./?.lua;src/?.lua;src/?/init.lua;$packages/lua-argparse/src/?.lua;$libraries/?.lua;$libraries/?/init.lua"

# Suites write beside their sources.
enter_copy() {
    cd "$(mktemp -d -p "$scratch")"
    cp -r "$packages/$1/." .
}

# The compiler first compiles itself.
test_fennel() {
    enter_copy fennel
    # Its own hook reports to a chat server, and outside a checkout ignores failures.
    echo 'return function(failures) os.exit(failures == 0) end' >test/irc.lua
    make --silent test LUA=lua TESTS=
}

test_luacheck() {
    enter_copy luacheck
    # These need LuaFileSystem or lua-utf8, which are in C.
    rm spec/{cache,cli,config,decoder,expand_rockspec,fs,globbing}_spec.lua
    lua "$helpers/run_specs.lua" spec/*_spec.lua
}

test_dkjson() {
    lua "$helpers/run_jsontest.lua" "$packages/usr/share/doc/lua-dkjson/examples/jsontest.lua"
}

test_luaunit() {
    enter_copy lua-unit
    lua run_unit_tests.lua
    lua run_functional_tests.lua
}

test_argparse() {
    enter_copy lua-argparse
    lua "$helpers/run_specs.lua" spec/*_spec.lua
}

test_inspect() {
    enter_copy lua-inspect
    lua "$helpers/run_specs.lua" spec/*_spec.lua
}

[ $# -gt 0 ] || set -- fennel luacheck dkjson luaunit argparse inspect
for name; do
    [ "$(type -t "test_$name")" = function ] || { echo "no package is called $name" >&2 && exit 2; }
    step "$name" "test_$name"
done
