#!/usr/bin/env bash
# The core and the policy may import only memory, string and number functions, translation and lib's
# pure parts, and may have no variable of their own.
set -euo pipefail
archive=client/libcore.a
pure='^(__|_GLOBAL_OFFSET_TABLE_|mem|str|qsort|bsearch|free$|abort$|translate(_plural)?$|v?snprintf$)'
pure+='|^(fm[ai][xn]|fmod|fabs|l*round|ceil|floor|exp[m12]*|log[12p]*|ldexp|pow|sqrt|erfc?|nextafter|llrint)$'
pure+='|^(x[a-z]*alloc|xstrn?dup|md5_of|signature_check|suspend_reason_text|suspend_reason_text)$'
pure+='|^(array|buf|error|fields?|file_name|heap|index|list|log|notices?|strings|text|url)_'

impure=$(comm -23 <(nm -u "$archive" | awk 'NF == 2 { print $2 }' | sort -u) \
    <(nm -g --defined-only "$archive" | awk 'NF == 3 { print $3 }' | sort -u) | grep -Ev "$pure" || true)
variables=$(objdump -t "$archive" | awk '$3 == "O" && $4 ~ /^\.t?(bss|data)/ && $4 !~ /rel\.ro/ { print $NF }' |
    grep -Ev '^(__|\.L)' || true)
[[ -z $impure$variables ]] || {
    echo "The core is not pure: ${impure//$'\n'/ } ${variables//$'\n'/ }"
    exit 1
}
