#!/usr/bin/env bash
# build.sh [tests]: leaves a zip of the Windows programs in build/dist/, or tests them under Wine.
# "./run windows" prepares for it. GLEANER_WINDOWS_LIBRARIES names another place for the libraries.
set -euo pipefail
cd "$(dirname "$0")/.."

libraries=$(realpath -m "${GLEANER_WINDOWS_LIBRARIES:-build/windows-libraries}")
build=$PWD/build/windows
programs=(client/gleaner.exe client/boinccmd/boinccmd.exe sched_sim/sched_sim.exe)

compile() {
    win_build/libraries.sh "$libraries"
    mkdir -p "$build"
    [[ $build/Makefile -nt win_build/configure.sh ]] ||
        (cd "$build" && ../../win_build/configure.sh "$libraries")
    echo "Building for Windows" >&2
    make -s -C "$build" -j"$(nproc)"
}

gather_licences() {
    mkdir "$1"
    cp "$libraries"/licenses/{curl,gettext,gnulib,libcsv,libmicrohttpd,libuv1,libxml2,openssl,sqlite3}.txt "$1"
    cp /usr/share/common-licenses/LGPL-2.1 "$1/LGPL-2.1.txt"
    local name
    for name in libz-mingw-w64 mingw-w64-common uthash-dev; do
        cp "/usr/share/doc/$name/copyright" "$1/$name.txt"
    done
    for name in client/web/vendor/LICENSE.*; do
        cp "$name" "$1/${name##*.}.txt"
    done
}

pack() {
    local name top program
    name=gleaner-$(sed -n 's/^PACKAGE_VERSION = //p' "$build/Makefile")-windows-x64
    top=$build/$name
    rm -rf "$top" build/dist/gleaner-*-windows-x64.zip
    mkdir -p "$top" build/dist
    for program in "${programs[@]}"; do
        x86_64-w64-mingw32-strip -o "$top/${program##*/}" "$build/$program"
    done
    cp -r "$build/share/locale" "$top"
    rm "$top/locale/stamp"
    sed 's/$/\r/' win_build/README.txt >"$top/README.txt"
    cp LICENSE "$top/LICENSE.txt"
    gather_licences "$top/licenses"
    (cd "$build" && zip -qrX "../dist/$name.zip" "$name")
    echo "build/dist/$name.zip"
}

start_wine() {
    export WINEPREFIX=${GLEANER_WINE_PREFIX:-$PWD/build/wine} WINEDEBUG=-all LC_ALL=C.UTF-8
    export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
    unset DISPLAY WAYLAND_DISPLAY
    trap 'wineserver -k' EXIT
    if [[ ! -e $WINEPREFIX/system.reg ]]; then
        wine winecfg -v win10 >/dev/null 2>&1
        wineserver -w
    fi
    wineserver -p
    wine cmd /c exit </dev/null >/dev/null 2>&1 # so that Wine's own services hold no pipe of ours
}

unit_tests() {
    # shellcheck disable=SC2016 # for the inner shell
    find "$build/tests" -name 'test_*.exe' -print0 | sort -z | xargs -0 -n 1 -P "$(nproc)" bash -c '
        srcdir=$PWD timeout 600 wine "$0" </dev/null >"$0.log" 2>&1 || { cat "$0.log"; exit 1; }
        echo "${0##*/}: $(grep Checks: "$0.log")"'
}

compile
case ${1-} in
"") pack ;;
tests)
    make -s -C "$build" -j"$(nproc)" check TESTS=
    start_wine
    unit_tests
    GLEANER_WINDOWS_BUILD=$build tests/system/run.py --windows
    ;;
*)
    echo "Usage: ./run windows [tests]" >&2
    exit 1
    ;;
esac
