#!/bin/sh
# add-subordinate-ids.sh USER: gives a user the 65536 user and group ids that the users of a
# container need, unless it has them. The new ranges lie above all that are given out.

for kind in uid gid; do
    [ -e /etc/sub$kind ] || install -m 644 /dev/null /etc/sub$kind
    first=$(awk -F: -v user="$1" -v first=100000 '
        $1 == user && $3 >= 65535 { has_enough = 1 }
        $2 + $3 > first { first = $2 + $3 }
        END { if (!has_enough) printf "%.0f", first }' /etc/sub$kind)
    [ -z "$first" ] || usermod --add-sub${kind}s "$first-$((first + 65535))" "$1" ||
        echo "Gleaner can run no container tasks until $1 has a range in /etc/sub$kind." >&2
done
