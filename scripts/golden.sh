#!/usr/bin/env bash
# Rewrites the machine code in tests/golden for both CPUs. Read the diff before you commit it.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

export OPFORGE_GOLDEN=overwrite
cargo test --workspace --test golden
scripts/cross.sh cargo test --target aarch64-unknown-linux-gnu --workspace --test golden
