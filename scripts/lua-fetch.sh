#!/usr/bin/env bash
# Unpacks real Lua programs from Debian 13's packages into the cache, and prints their folder. It installs nothing.
#
# Each source package is a folder of its name there, and the binary packages share `usr`.
# shellcheck source=scripts/lua-common.sh
source "$(dirname "$0")/lua-common.sh"

# Test suites ship in source packages, but for dkjson's.
sources=(fennel=1.5.3+dfsg-2 luacheck=1.2.0-1 lua-unit=3.4-2 lua-argparse=0.7.1-2 lua-inspect=3.1.1-2)
binaries=(fennel=1.5.3+dfsg-2 lua-dkjson=2.8-1 lua-luassert=1.9.0-1 lua-say=1.4.1-2)
folder=$cache/lua-packages
pins="${sources[*]} ${binaries[*]}"

# With lists of its own, so that the system's stay as they are.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$scratch/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

fetch() {
    local release mirror pin archive
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # The variable is apt's.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $release" | sed -n 1p)
    scratch=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -r "$scratch"' EXIT
    cd "$scratch"
    mkdir -p lists/partial unpacked
    printf "%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s trixie main\n" \
        deb "$mirror" deb-src "$mirror" >sources.list
    private_apt update
    private_apt source --download-only --tar-only --only-source "${sources[@]}"
    private_apt download "${binaries[@]}"
    for pin in "${sources[@]}"; do
        mkdir "unpacked/${pin%=*}"
        tar -xf "${pin%=*}"_*.orig.tar.* -C "unpacked/${pin%=*}" --strip-components 1
    done
    for archive in *.deb; do dpkg-deb --extract "$archive" unpacked; done
    echo "$pins" >unpacked/pins
    rm -rf "$folder"
    mv unpacked "$folder"
}

[ "$(cat "$folder/pins" 2>/dev/null)" = "$pins" ] || fetch >&2
echo "$folder"
