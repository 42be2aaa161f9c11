#!/usr/bin/env bash
# Prints the address and the release of each Debian archive that this machine's apt uses.
set -euo pipefail

archives() {
    # shellcheck disable=SC2016 # the variables are apt's
    apt-get "$@" indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Origin: Debian' 'Identifier: Packages' 'Component: main' | sort -u | grep .
}

archives && exit

# A container often comes without apt's lists, which alone tell Debian's archives from others.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,cache}
own=(-o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)")
apt-get -qq "${own[@]}" update >&2
archives "${own[@]}" || {
    echo "apt names no Debian archive, from which the libraries would come" >&2
    exit 1
}
