#!/usr/bin/env bash
# Builds the source and the binary RPM from a source tarball, leaves them beside it, and has rpmlint
# check them if it is installed. The binary one is linked against this machine's libraries.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
tarball=$(realpath "${1:?usage: build-rpm.sh TARBALL}")
dist=${tarball%/*}
version=$(basename "${tarball##*/gleaner-}" .tar.gz)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

options=(--define "_topdir $work" --define "_sourcedir $dist" --define "_srcrpmdir $work/RPMS")
# Where rpm does not manage the system, it knows of nothing that is installed.
rpm --quiet -q rpm 2>/dev/null || options+=(--nodeps)

sed "s/^\(Version: *\).*/\1$version/" "$here/rpm/gleaner.spec" >"$work/gleaner.spec"
if ! rpmbuild -ba "${options[@]}" "$work/gleaner.spec" >"$work/log" 2>&1; then
    cat "$work/log" >&2
    exit 1
fi
rm -f "$dist"/gleaner-*.rpm
find "$work/RPMS" -name "gleaner-$version-*.rpm" -exec mv -t "$dist" {} +
ls "$dist"/gleaner-*.rpm
! command -v rpmlint >/dev/null || rpmlint --rpmlintrc "$here/rpm/gleaner.rpmlintrc" "$dist"/gleaner-*.rpm
