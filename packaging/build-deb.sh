#!/usr/bin/env bash
# build-deb.sh TARBALL [ARCHITECTURE]: builds the Debian package from a source tarball, and leaves it
# beside that tarball. What was built stays in ../deb/ARCHITECTURE from there, to be tested.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
tarball=$(realpath "${1:?usage: build-deb.sh TARBALL [ARCHITECTURE]}")
native=$(dpkg --print-architecture)
architecture=${2:-$native}
dist=${tarball%/*}
work=${dist%/*}/deb/$architecture
options=(--build=binary --no-sign)

if [[ $architecture != "$native" ]]; then
    export GLEANER_SYSROOT=${dist%/*}/sysroot/$architecture
    export CONFIG_SITE=$GLEANER_SYSROOT/config.site
    "$here/sysroot.sh" "$architecture" "$GLEANER_SYSROOT"
    options+=(--host-arch "$architecture" --no-check-builddeps)
fi

rm -rf "$work"
mkdir -p "$work"
tar -xf "$tarball" -C "$work"
cd "$work"/gleaner-*/
cp -R packaging/debian debian
export DEB_BUILD_OPTIONS="nocheck noautodbgsym terse ${DEB_BUILD_OPTIONS-}"
if ! dpkg-buildpackage "${options[@]}" >../log 2>&1; then
    cat ../log >&2
    exit 1
fi
rm -f "$dist"/gleaner_*_"$architecture".deb
mv ../gleaner_*.deb "$dist"
ls "$dist"/gleaner_*_"$architecture".deb
