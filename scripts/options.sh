#!/usr/bin/env bash
# Runs the interpreters' tests under each option that a table can choose for them.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

for options in tos-depth=0,dispatch=if-chain tos-depth=1,dispatch=grouped dispatch=function-table dispatch=central,predict=false,order-arms=false; do
    step "$options" env OPFORGE_OPTIONS="$options" cargo test --quiet -p vm-macros --test interpreters
done
