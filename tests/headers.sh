#!/usr/bin/env bash
# headers.sh DIRECTORY windows|linux: gathers the libraries' headers, which suit other platforms too,
# apart from those of this system's C library.
set -euo pipefail
mkdir -p "$1"
own=/usr/include/$(gcc -dumpmachine)

ln -sf /usr/include/{uv,uv.h,uthash.h,utlist.h,check.h,check_stdint.h,csv.h,microhttpd.h,sqlite3.h} "$1"
ln -sf "$own/curl" "$1"
cp -rsf /usr/include/openssl "$own/openssl" /usr/include/libxml2/libxml "$1"
rm "$1/libxml/xmlversion.h"
grep -v '^#define LIBXML_\(ICU\|ICONV\)_ENABLED' /usr/include/libxml2/libxml/xmlversion.h \
    >"$1/libxml/xmlversion.h"

if [[ $2 == linux ]]; then
    ln -sf /usr/include/{linux,asm-generic,zlib.h,zconf.h} "$own/asm" "$1"
    exit
fi

# This system's libintl.h is the C library's, so the few functions of GNU's are declared here.
cat >"$1/libintl.h" <<'END'
#include <stddef.h>
wchar_t *wbindtextdomain(const char *, const wchar_t *);
char *dgettext(const char *, const char *);
char *dngettext(const char *, const char *, const char *, unsigned long);
END
