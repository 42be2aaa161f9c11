#!/bin/sh
# Prints the C that assets.h declares, for the given files.
set -eu
echo '#include "client/web/assets.h"'
echo 'const unsigned char asset_bytes[] = {'
cat "$@" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'const struct asset assets[] = {'
start=0
for file; do
    size=$(($(wc -c <"$file")))
    echo "{ \"${file##*/}\", $start, $size },"
    start=$((start + size))
done
echo '{ 0 } };'
