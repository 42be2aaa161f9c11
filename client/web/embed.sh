#!/bin/sh
# Prints the C that assets.h declares, for the given files.
set -eu
echo '#include "client/web/assets.h"'
echo 'const unsigned char assets_packed[] = {'
cat "$@" | gzip -9n | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'const size_t assets_packed_size = sizeof assets_packed;'
echo 'const struct asset assets[] = {'
start=0
for file; do
    size=$(($(wc -c <"$file")))
    echo "{ \"${file##*/}\", $start, $size },"
    start=$((start + size))
done
echo '{ 0 } };'
