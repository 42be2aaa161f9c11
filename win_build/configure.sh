#!/usr/bin/env bash
# configure.sh PREFIX [OPTION]...: configures the current directory for a Windows build, against the
# libraries that libraries.sh left in PREFIX.
set -euo pipefail
host=x86_64-w64-mingw32
prefix=$(realpath "$1")
exec "$(realpath --relative-to=. "$(dirname "$0")/..")/configure" -q --host=$host --enable-werror PKG_CONFIG=pkg-config \
    PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" PKG_CONFIG_PATH= ZLIB_CFLAGS=" " ZLIB_LIBS=-lz \
    CC=$host-gcc CFLAGS="-O2 -fstack-protector-strong" CPPFLAGS="-isystem $prefix/include" \
    LDFLAGS="-static -L$prefix/lib -Wl,--gc-sections,--stack,8388608" \
    LIBS="-lws2_32 -liphlpapi -lpsapi -luserenv -lpowrprof -lwtsapi32 -lntdll -lole32 -luuid -lcrypt32" "${@:2}"
