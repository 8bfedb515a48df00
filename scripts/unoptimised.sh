#!/usr/bin/env bash
# Checks the native stack that engines take when they are built with neither optimisation nor debug
# assertions. There no handler's call becomes a jump, and no two frames share a slot.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

cargo test --quiet --workspace --test runtime \
    --config profile.dev.package.vm-core.opt-level=0 \
    --config profile.dev.package.vm-core.debug-assertions=false \
    native_stacks::
