#!/usr/bin/env bash
# Runs random programs with enums, exceptions, fibers and moving roots on every engine.
#
#   usage: differential.sh [PROGRAMS [FIRST_SEED]]      (default: 200000 from seed 1)
#
# Half are for each of two machines, which run side by side. A disagreement ends with its seed and
# a shrunken program. After a crash, run it again with OPFORGE_TEST_LOG set.
# OPFORGE_TEST_SETUPS=speculating,stressed tests only the third tier, which is quicker.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

export OPFORGE_TEST_PROGRAMS=$((${1:-200000} / 2)) OPFORGE_TEST_SEED=${2:-1}

# Some rows panic on purpose.
export RUST_BACKTRACE=0

step "differential" cargo test --release -p vm-core --test runtime random_programs_whose_values -- --show-output
