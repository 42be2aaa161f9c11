#!/usr/bin/env bash
# libraries.sh PREFIX: builds static Windows libraries from Debian's source packages. A library that
# PREFIX has by the same recipe is left alone; remove PREFIX to take in Debian's updates. Most are
# compiled here directly, with the configuration that they ship for Windows, since their own
# configure scripts take longer than the compiling.
set -euo pipefail

mkdir -p "$1"/{lib/pkgconfig,include,licenses,done,src}
prefix=$(realpath "$1")
top=$(realpath "$(dirname "$0")/..")
host=x86_64-w64-mingw32
cc=$host-gcc
cflags=(-O2 -DNDEBUG -fstack-protector-strong -I"$prefix/include"
    -Werror={attributes,implicit-function-declaration,int-conversion})
jobs=$(nproc)

# Runs apt-get on the source packages of this machine's Debian, with lists of its own.
apt_sources() {
    local apt=$prefix/src/apt
    apt-get -qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/none" \
        -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

prepare_apt() {
    local apt=$prefix/src/apt
    mkdir -p "$apt"/{lists/partial,cache/archives/partial,none}
    "$top/packaging/debian-archives.sh" | sed 's/^/deb-src /' >"$apt/sources.list"
    apt_sources update
}

# archive NAME FLAG... -- FILE...: compiles the files into libNAME.a.
archive() {
    local name=$1 flags=()
    shift
    while [[ $1 != -- ]]; do
        flags+=("$1")
        shift
    done
    printf '%s\n' "${@:2}" | xargs -P "$jobs" -I{} "$cc" "${cflags[@]}" "${flags[@]}" -c {} -o {}.o
    rm -f "$prefix/lib/lib$name.a"
    printf '%s.o\n' "${@:2}" | xargs "$host-ar" rcs "$prefix/lib/lib$name.a"
}

# describe MODULE CFLAGS LIBS: tells pkg-config of the library whose source is here.
describe() {
    printf 'Name: %s\nDescription: %s\nVersion: %s\nCflags: -I%s %s\nLibs: -L%s %s\n' "$1" "$1" \
        "$version" "$prefix/include" "$2" "$prefix/lib" "$3" >"$prefix/lib/pkgconfig/$1.pc"
}

# It reads no configuration and loads no module: on Windows any user can make a missing directory.
build_openssl() {
    ./Configure mingw64 --cross-compile-prefix="$host-" --prefix="$prefix" --libdir=lib \
        --openssldir="C:/Program Files/Gleaner" -O1 -fstack-protector-strong \
        no-{shared,tests,module,dso,legacy,engine,autoload-config,ui-console,makedepend,filenames} \
        no-{aria,bf,blake2,camellia,cast,cmac,cmp,cms,comp,ct,dgram,dsa,dtls,ec2m,idea,mdc2,ocb} \
        no-{ocsp,psk,rc2,rc4,rmd160,scrypt,seed,siphash,siv,sm2,sm3,sm4,srp,srtp,ts,whirlpool}
    make -j"$jobs" build_generated
    make -j"$jobs" libcrypto.a libssl.a
    mkdir -p "$prefix/include/openssl"
    cp include/openssl/*.h "$prefix/include/openssl"
    cp libcrypto.a libssl.a "$prefix/lib"
    describe libcrypto "" "-lcrypto -lws2_32 -lcrypt32"
}

build_curl() {
    local flags=(-Iinclude -Ilib -DBUILDING_LIBCURL -DCURL_STATICLIB -DHTTP_ONLY -DHAVE_LIBZ
        -DUSE_OPENSSL -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG -DUSE_WINDOWS_SSPI -DUSE_WIN32_IDN
        -DENABLE_IPV6 -DUNICODE -D_UNICODE -DCURL_DISABLE_LDAP)
    "$cc" "${cflags[@]}" "${flags[@]}" lib/curl_setup.h # precompiled, for it includes windows.h
    archive curl "${flags[@]}" -- lib/*.c lib/{vauth,vtls,vquic}/*.c
    cp -r include/curl "$prefix/include"
    describe libcurl -DCURL_STATICLIB "-lcurl -lssl -lcrypto -lz -lws2_32 -lcrypt32 -lbcrypt -lnormaliz"
}

build_libxml2() {
    cp include/win32config.h config.h
    sed -E -e "s/@VERSION@/$version/; s/@LIBXML_VERSION_EXTRA@//" \
        -e "s/@LIBXML_VERSION_NUMBER@/$(IFS=. && read -ra part <<<"$version" && printf %d%02d%02d "${part[@]}")/" \
        -e 's/@WITH_(THREADS|TREE|OUTPUT|PUSH|SAX1|ISO8859X)@/1/; s/@WITH_\w+@/0/' \
        include/libxml/xmlversion.h.in >include/libxml/xmlversion.h
    archive xml2 -I. -Iinclude -DLIBXML_STATIC -DHAVE_WIN32_THREADS -- \
        {SAX2,buf,chvalid,dict,encoding,entities,error,globals,hash,list,parser,parserInternals}.c \
        {threads,tree,uri,valid,xmlIO,xmlmemory,xmlsave,xmlstring}.c
    cp -r include/libxml "$prefix/include"
    describe libxml-2.0 -DLIBXML_STATIC -lxml2
}

build_libuv1() {
    local flags=(-Iinclude -Isrc -DWIN32_LEAN_AND_MEAN -D_WIN32_WINNT=0x0602 -fno-strict-aliasing)
    archive uv "${flags[@]}" -- src/*.c src/win/*.c
    cp -r include/uv* "$prefix/include"
    describe libuv "" "-luv -lws2_32 -liphlpapi -luserenv -lpsapi"
}

build_sqlite3() {
    ./configure --disable-tcl --disable-readline CFLAGS=-O0
    make sqlite3.c
    archive sqlite3 -O1 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_ENABLE_COLUMN_METADATA -- sqlite3.c
    cp sqlite3.h "$prefix/include"
    describe sqlite3 "" -lsqlite3
}

build_libmicrohttpd() {
    sed '/define MSVC /d; s/static __forceinline/static inline/; s/_MSC_VER/1900/' \
        w32/common/MHD_config.h >MHD_config.h
    archive microhttpd -I. -Isrc/include -DBUILDING_MHD_LIB -- \
        src/microhttpd/{base64,basicauth,connection,daemon,digestauth,internal,md5,memorypool}.c \
        src/microhttpd/{postprocessor,reason_phrase,response,sha256,sysfdsetsize,tsearch}.c \
        src/microhttpd/mhd_{compat,itc,mono_clock,send,sockets,str,threads}.c
    cp src/include/microhttpd.h "$prefix/include"
    describe libmicrohttpd "" "-lmicrohttpd -lws2_32"
}

build_libcsv() {
    archive csv -I. -- libcsv.c
    cp csv.h "$prefix/include"
}

build_gettext() {
    cd gettext-runtime
    ./configure --host=$host --prefix="$prefix" --disable-{shared,java,csharp,libasprintf} \
        --enable-threads=windows am_cv_func_iconv=no
    make -j"$jobs" -C intl
    cp intl/.libs/libintl.a "$prefix/lib"
    cp intl/libintl.h "$prefix/include"
}

# Windows' C library has no strptime, and gnulib has the GNU C library's.
build_gnulib() {
    : >config.h
    cp lib/strptime.c .
    archive strptime -I. -D_POSIX_C_SOURCE -D_GL_UNUSED= -include stdbool.h -include strings.h -- strptime.c
}

build_check() {
    cmake -B b -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER="$cc" -DBUILD_TESTING=OFF \
        -DCMAKE_C_FLAGS=-D__USE_MINGW_ANSI_STDIO=1
    make -j"$jobs" -C b check
    cp b/src/libcheck.a "$prefix/lib"
    cp b/check_stdint.h "$prefix/include"
    sed "s/CK_ATTRIBUTE_FORMAT(printf/CK_ATTRIBUTE_FORMAT(__MINGW_PRINTF_FORMAT/" b/src/check.h \
        >"$prefix/include/check.h"
    describe check "" -lcheck
}

# Runs in a shell of its own, with its output in a log.
build() {
    mkdir "$1"
    cd "$1"
    apt_sources source "$1"
    cd ./*/
    version=$(dpkg-parsechangelog -S Version | grep -oE '^[0-9.]+[0-9]')
    "build_$1"
    cp "$prefix/src/$1"/*/debian/copyright "$prefix/licenses/$1.txt"
}

cd "$prefix/src"
cp -u /usr/include/ut{hash,list}.h "$prefix/include"
prepared=false
for package in libuv1 libxml2 openssl curl sqlite3 libmicrohttpd libcsv gettext gnulib check; do
    recipe=$({ declare -p cflags && declare -f "build_$package"; } | md5sum)
    [[ ! -e $prefix/done/$package || $(<"$prefix/done/$package") != "$recipe" ]] || continue
    $prepared || prepare_apt
    prepared=true
    echo "Building $package for Windows" >&2
    rm -rf "$package"
    build "$package" >"$package.log" 2>&1 &
    wait $! || {
        tail -n 20 "$package.log" >&2
        exit 1
    }
    rm -rf "$package"
    echo "$recipe" >"$prefix/done/$package"
done
