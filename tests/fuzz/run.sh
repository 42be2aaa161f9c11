#!/usr/bin/env bash
# run.sh SECONDS [TARGET]...: runs the fuzz targets side by side. "./run fuzz" prepares for it.
# What each has learnt stays in build/fuzz/corpus/, and an input that fails in build/fuzz/found/.
set -euo pipefail
cd "$(dirname "$0")/../.."

build=$PWD/build/fuzz seconds=$1 targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <("$build/tests/fuzz/fuzz")

# In memory if possible, because some targets wait for their files to reach the disk.
TMPDIR=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$TMPDIR"' EXIT
export TMPDIR UBSAN_OPTIONS=print_stacktrace=1
export ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=10

fuzz() {
    local log=$build/logs/$1
    mkdir -p "$build"/{logs,found,corpus/"$1"}
    if FUZZ_TARGET=$1 "$build/tests/fuzz/fuzz" -max_total_time="$seconds" -max_len=12000 \
        -timeout=120 -entropic=0 -print_funcs=0 -artifact_prefix="$build/found/$1-" \
        "$build/corpus/$1" "$PWD/tests/fuzz/seeds/$1" >"$log" 2>&1; then
        printf 'ok     %9d runs  %s\n' "$(awk '/^Done/ { print $2 }' "$log")" "$1"
    else
        printf 'FAILED %s\n%s\n' "$1" "$(grep -av '^#[0-9]' "$log" | tail -n 60)"
        return 1
    fi
}

runs=() failed=0
for target in "${targets[@]}"; do
    fuzz "$target" &
    runs+=($!)
done
for run in "${runs[@]}"; do
    wait "$run" || ((++failed))
done
echo "$((${#targets[@]} - failed)) fuzz targets passed, $failed failed"
((!failed))
