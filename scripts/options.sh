#!/usr/bin/env bash
# Runs the interpreters' tests under each option that a table can choose for them.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

for options in tos-depth=0,dispatch=if-chain tos-depth=1,dispatch=grouped dispatch=function-table dispatch=central,predict=false,order-arms=true; do
    step "$options" env OPFORGE_OPTIONS="$options" cargo test --quiet -p vm-macros --test interpreters
done

# Each build names the same profile, and only the file changes.
profile_is_watched() {
    local folder
    folder=$(mktemp -d)
    build() { OPFORGE_OPTIONS="profile=$folder/calc.profile" cargo check -p calc 2>"$folder/log"; }
    build && grep -q "can't be read" "$folder/log" &&
        printf 'opforge profile 1\nop 1 1 gone\n' >"$folder/calc.profile" &&
        build && grep -q "is stale at line 2" "$folder/log" &&
        printf 'opforge profile 1\n' >"$folder/calc.profile" &&
        build && ! grep -q warning "$folder/log" &&
        build && ! grep -q Checking "$folder/log" &&
        rm -r "$folder"
}

step "a missing, stale or new profile" profile_is_watched
