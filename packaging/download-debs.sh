#!/usr/bin/env bash
# download-debs.sh DIRECTORY ARCHITECTURE[,OTHER] PACKAGE...: downloads packages of this machine's
# Debian release, with all that they depend on, into DIRECTORY/archives. apt is given a state of its
# own there, so the machine's is not touched.
set -euo pipefail
apt=$(realpath -m "$1")
own=(-qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/none"
    -o Dir::State::Lists="$apt/lists" -o Dir::State::Status="$apt/status" -o Dir::Cache="$apt"
    -o APT::Architecture="${2%,*}" -o APT::Architectures="$2"
    -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1)

mkdir -p "$apt"/{lists/partial,archives/partial,none}
touch "$apt/status"
"$(dirname "$0")/debian-archives.sh" | sed 's/^/deb /' >"$apt/sources.list"
apt-get "${own[@]}" update
apt-get "${own[@]}" install -y --download-only --no-install-recommends "${@:3}" >/dev/null
