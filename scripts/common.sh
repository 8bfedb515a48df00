# shellcheck shell=bash
# Shared by the scripts here and by .ci/run. Sourcing it moves to the root of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools and programs that the scripts install or build. Nothing outside it is written, but for Debian's packages.
cache=${OPFORGE_CACHE:-$PWD/target/cache}
mkdir -p "$cache"

# step TITLE COMMAND...: runs the command and prints how long it took.
step() {
    local title=$1 started=$SECONDS
    shift
    echo "==== $title"
    "$@"
    echo "==== $title: passed in $((SECONDS - started)) s"
}

# Sets the array `opforge` to the command in $OPFORGE, or else to a debug build.
find_opforge() {
    opforge=("$PWD/target/debug/opforge")
    if [ -n "${OPFORGE:-}" ]; then
        # shellcheck disable=SC2034 # The caller reads it.
        read -ra opforge <<<"$OPFORGE"
    else
        cargo build --quiet --package opforge
    fi
}

# debian_packages NAME...: installs those that are missing.
debian_packages() {
    local name missing=() root=()
    for name; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || root=(sudo)
    "${root[@]}" apt-get update -qq
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Sets the array `wasmtime` to the command of scripts/wasmtime_peer.py.
find_wasmtime() {
    local tools=$cache/wasmtime
    [ -d "$tools" ] || python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check wasmtime==51.0.0
    # shellcheck disable=SC2034 # The caller reads it.
    wasmtime=("$tools/bin/python" "$PWD/scripts/wasmtime_peer.py")
}

# conda_program NAME VERSION: installs it from conda-forge as $cache/NAME/bin/NAME, unless it is there.
conda_program() {
    [ -x "$cache/$1/bin/$1" ] ||
        micromamba create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "$1=$2" >&2
}
