#!/usr/bin/env bash
# What editors use, with their own tools: the schema with Taplo, and the debug adapters with VS Code's test client.
#
# OPFORGE_COMMANDS names a folder that has `opforge-lua`, `lox` and `tutorial` already.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

schema() {
    local wrong=$cache/wrong.toml check
    conda_program taplo 0.10
    check=("$cache/taplo/bin/taplo" check --no-auto-config --colors never --schema "file://$PWD/vm-macros/opcodes.schema.json")
    git ls-files -z ':(glob)**/opcodes.toml' 'vm-core/tests/*.toml' | RUST_LOG=warn xargs -0 "${check[@]}"
    sed 's/^semantics =/semantic =/' examples/calc/opcodes.toml >"$wrong"
    [[ $("${check[@]}" "$wrong" 2>&1) == *"'semantic' was unexpected"* ]]
}

debuggers() {
    [ -n "${OPFORGE_COMMANDS:-}" ] || cargo build --quiet --package opforge-lua --package lox --package tutorial
    npm install --silent --no-audit --no-fund --prefix "$cache/dap" @vscode/debugadapter-testsupport@1.68.0
    OPFORGE_COMMANDS=${OPFORGE_COMMANDS:-target/debug} NODE_PATH=$cache/dap/node_modules \
        node --test-reporter spec tests/editor/debugger.test.cjs
}

step "the schema, in Taplo" schema
step "the debug adapters" debuggers
