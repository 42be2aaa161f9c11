#!/usr/bin/env bash
# Runs the format check and the linters on the given files, or on all. "./run lint" prepares for it.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files --cached --others --exclude-standard -- "${chosen[@]}" | grep -E "$1" || true
}

# tidy FLAG...: checks the files that are named on standard input. The analyzer's own limit on
# the paths that it follows in a function would make this take five times as long.
tidy() {
    xargs -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- -std=c11 -I. -Ibuild/strict -D_GNU_SOURCE \
        -Xclang -analyzer-config -Xclang max-nodes=30000 \
        -DLOCALEDIR='""' "${libraries[@]}" "$@" 2> >(grep -v ' generated\.$' >&2)
}

windows='(^|[/_])windows(/.*)?\.c$'
chosen=("$@")
read -ra libraries <<<"$(pkg-config --cflags-only-I libxml-2.0 | sed 's/-I/-isystem /g')"

files '\.[ch]$' | xargs -r clang-format --dry-run -Werror
files '\.(sh|bash|sbatch|(pre|post)(inst|rm))$|^run$|^\.ci/run$' | xargs -r shellcheck
[[ -z $(files '^tests/bench/.*\.py$') ]] || mypy --strict --no-error-summary tests/bench
[[ -z $(files '^tests/coverage\.py$') ]] || mypy --strict --no-error-summary tests/coverage.py
[[ -z $(files '^(client|tests)/web/') ]] || tests/web/lint.sh
files '\.c$' | { grep -Ev "$windows" || true; } | tidy
tests/headers.sh build/windows-headers windows
files "$windows" | tidy --target=x86_64-w64-mingw32 -isystem /usr/share/mingw-w64/include \
    -isystem build/windows-headers -Idemo/apps/windows -include lib/os/posix_windows.h
echo "Format and linters: clean"
