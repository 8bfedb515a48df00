# shellcheck shell=bash
# Shared by the scripts that test opforge-lua.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# These scripts run programs from other folders.
cache=$(realpath "$cache")

# They would change what a Lua loads.
unset LUA_INIT LUA_INIT_5_4 LUA_PATH LUA_PATH_5_4

# Prints the full path of the binary in $OPFORGE_LUA, or else of a release build.
opforge_lua() {
    [ -n "${OPFORGE_LUA:-}" ] || cargo build --quiet --release --package opforge-lua || return
    realpath -e "${OPFORGE_LUA:-${CARGO_TARGET_DIR:-target}/release/opforge-lua}"
}
