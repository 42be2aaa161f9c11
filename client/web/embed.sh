#!/bin/sh
# Prints the C that web.h declares, for the given files.
set -eu
echo '#include "client/web/web.h"'
echo 'const unsigned char assets_packed[] = {'
cat "$@" | gzip -9n | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'const size_t assets_packed_size = sizeof assets_packed;'
echo 'const struct asset assets[] = {'
start=0
for file; do
    size=$(($(wc -c <"$file")))
    echo "{ \"${file#client/web/}\", $start, $size },"
    start=$((start + size))
done
echo '{ 0 } };'
# Texts with a printf conversion are left out, since only the daemon uses them.
echo 'const char page_texts[] ='
awk '/^msgid / { one = substr($0, 7); many = "" }
     /^msgid_plural / { many = substr($0, 14) }
     /^msgstr(\[0\])? / && one != "\"\"" && one !~ /%/ { print one, "\"\\0\"", many, "\"\\0\"" }' po/gleaner.pot
echo ';'
