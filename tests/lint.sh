#!/usr/bin/env bash
# Runs the format check and the linters on the given files, or on all. "./run lint" prepares for it.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files --cached --others --exclude-standard -- "${chosen[@]}" | grep -E "$1" || true
}

chosen=("$@")
read -ra libraries <<<"$(pkg-config --cflags-only-I libxml-2.0 | sed 's/-I/-isystem /g')"

files '\.[ch]$' | xargs -r clang-format --dry-run -Werror
files '\.(sh|bash|(pre|post)(inst|rm))$|^run$|^\.ci/run$' | xargs -r shellcheck
[[ -z $(files '^tests/bench/.*\.py$') ]] || mypy --strict --no-error-summary tests/bench
[[ -z $(files '^tests/coverage\.py$') ]] || mypy --strict --no-error-summary tests/coverage.py
files '\.c$' | xargs -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- -std=c11 -I. -Ibuild/strict \
    -D_GNU_SOURCE -DLOCALEDIR='""' "${libraries[@]}" 2> >(grep -v ' generated\.$' >&2)
echo "Format and linters: clean"
