#!/usr/bin/env bash
# Tries packaging/fleet on the real engines, as root and after "./run build". docs/testing.md lists
# what each trial needs.
#
#     tests/fleet/run.sh podman|slurm|kubernetes [TEST]...
#
# BASE names another base image, and PODMAN_OPTIONS and CONTAINER_OPTIONS are for a host on which
# Podman's defaults do not work. A trial has a network of its own, with only loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."
trial=tests/fleet/${1:?name a trial: podman, slurm or kubernetes}_trial.py

if [[ $1 == podman ]]; then
    read -ra options <<<"${PODMAN_OPTIONS-} build ${CONTAINER_OPTIONS-} ${BASE:+--build-arg BASE=$BASE}"
    podman "${options[@]}" --quiet --network host --format docker --tag gleaner-trial \
        --file packaging/fleet/Containerfile .
fi
# The C library resolves no name on a host whose only address is 127.0.0.1.
PYTHONPATH=tests/system exec unshare --net sh -c \
    'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec python3 "$@"' \
    sh "$trial" --verbose "${@:2}"
