#!/usr/bin/env bash
# Runs the format check and the linters on the given files, or on all. "./run lint" prepares for it.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files --cached --others --exclude-standard -- "${chosen[@]}" | grep -E "$1" || true
}

# tidy FLAG...: checks the files that are named on standard input.
tidy() {
    xargs -r -P "$(nproc)" -I{} clang-tidy --quiet {} -- -std=c11 -I. -Ibuild/strict -D_GNU_SOURCE \
        -DLOCALEDIR='""' "${libraries[@]}" "$@" 2> >(grep -v ' generated\.$' >&2)
}

# The libraries' headers suit Windows too, and are parted here from those of this system's own.
gather_windows_headers() {
    mkdir -p "$1"
    ln -sf /usr/include/{uv,uv.h,uthash.h,utlist.h,check.h,check_stdint.h} "$1"
    ln -sf /usr/include/*/curl "$1"
    cp -rsf /usr/include/{,*/}openssl "$1"
    # This system's libintl.h is the C library's, so the few functions of GNU's are declared here.
    cat >"$1/libintl.h" <<'END'
#include <stddef.h>
wchar_t *wbindtextdomain(const char *, const wchar_t *);
char *dgettext(const char *, const char *);
char *dngettext(const char *, const char *, const char *, unsigned long);
END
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
gather_windows_headers build/windows-headers
files "$windows" | tidy --target=x86_64-w64-mingw32 -isystem /usr/share/mingw-w64/include \
    -isystem build/windows-headers -Idemo/apps/windows -include lib/os/posix_windows.h
echo "Format and linters: clean"
