#!/usr/bin/env bash
# cross.sh TARGET...: compiles and links the programs for other platforms, with warnings as errors, in
# build/cross/TARGET. Nothing is run. "./run cross" prepares for it.
#
# Building the libraries for Windows or musl would take minutes. So those two are linked against
# outlines: this machine's headers, and archives that define the same names and hold no code.
set -euo pipefail
cd "$(dirname "$0")/.."
top=$PWD

# outline PREFIX COMPILER LIBRARY...
outline() {
    local library
    mkdir -p "$1/lib"
    for library in "${@:3}"; do
        nm -D --defined-only --without-symbol-versions "$(gcc -print-file-name="lib$library.so")" |
            awk '$2 != "A" { print ".globl " $3 "\n" $3 ":" }' | "$2" -c -x assembler - -o "$1/$library.o"
        ar rcs "$1/lib/lib$library.a" "$1/$library.o"
    done
}

# Has pkg-config find the outlines, at the versions of this machine's libraries.
describe_outlines() {
    local module
    mkdir -p "$1/lib/pkgconfig"
    for module in "${@:2}"; do
        printf 'Name: %s\nDescription: outline\nVersion: %s\nCflags: %s\nLibs: %s\n' "$module" \
            "$(pkg-config --modversion "$module")" "-DCURL_STATICLIB -DLIBXML_STATIC" \
            "$(pkg-config --libs-only-l "$module")" \
            >"$1/lib/pkgconfig/$module.pc"
    done
}

modules=(libxml-2.0 libcrypto libuv libcurl sqlite3 libmicrohttpd)
libraries=(xml2 crypto ssl uv curl sqlite3 microhttpd csv)

configure_windows() {
    local compiler=x86_64-w64-mingw32-gcc
    "$top/tests/headers.sh" outlines/include windows
    outline outlines $compiler "${libraries[@]}"
    describe_outlines outlines "${modules[@]}"
    sed -i 's/ -l\(pthread\|dl\|rt\)\b//g' outlines/lib/pkgconfig/*.pc
    printf '.globl %s\n%s:\n' {strptime,wbindtextdomain,dgettext,dngettext}{,} |
        $compiler -c -x assembler - -o outlines/intl.o
    ar rcs outlines/lib/libstrptime.a outlines/intl.o
    "$top/win_build/configure.sh" outlines "${quick[@]}"
}

configure_musl() {
    local prefix=$PWD/outlines
    "$top/tests/headers.sh" outlines/include linux
    outline outlines musl-gcc "${libraries[@]}" z
    describe_outlines outlines "${modules[@]}" zlib
    "$top/configure" -q "${quick[@]}" CC=musl-gcc CPPFLAGS="-isystem $prefix/include" \
        LDFLAGS="-L$prefix/lib -z noexecstack" \
        PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" PKG_CONFIG_PATH=
}

configure_debian() {
    "$top/packaging/sysroot.sh" "$1" "$top/build/sysroot/$1"
    "$top/configure" -q "${quick[@]}" \
        --host="$(dpkg-architecture -a "$1" -q DEB_HOST_GNU_TYPE 2>/dev/null)"
}

quick=(--enable-werror "CFLAGS=-O0 -pipe")
for target in "$@"; do
    export CONFIG_SITE=$top/build/sysroot/$target/config.site # for the targets that have one
    mkdir -p "build/cross/$target"
    cd "build/cross/$target"
    [[ Makefile -nt $top/tests/cross.sh ]] || case $target in
    windows | musl) "configure_$target" ;;
    arm64 | armhf) configure_debian "$target" ;;
    clang) "$top/configure" -q "${quick[@]}" CC=clang ;;
    *)
        echo "The targets are windows, musl, clang, arm64 and armhf" >&2
        exit 1
        ;;
    esac
    make -s -j"$(nproc)" programs
    echo "Built for $target"
    cd "$top"
done
