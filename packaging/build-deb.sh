#!/usr/bin/env bash
# Builds the Debian package from a source tarball, and leaves it beside that tarball.
set -euo pipefail

tarball=$(realpath "${1:?usage: build-deb.sh TARBALL}")
work=${tarball%/*}/unpacked
rm -rf "$work"
mkdir "$work"
trap 'rm -rf "$work"' EXIT

tar -xf "$tarball" -C "$work"
cd "$work"/gleaner-*/
cp -R packaging/debian debian
export DEB_BUILD_OPTIONS="nocheck noautodbgsym terse ${DEB_BUILD_OPTIONS-}"
if ! dpkg-buildpackage --build=binary --no-sign >../log 2>&1; then
    cat ../log >&2
    exit 1
fi
rm -f "${tarball%/*}"/gleaner_*.deb
mv ../gleaner_*.deb "${tarball%/*}"
ls "${tarball%/*}"/gleaner_*.deb
