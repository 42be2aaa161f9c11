#!/usr/bin/env bash
# Makes the template again from the source, and merges it into each catalogue.
# With a file's name, it only writes the template there.
set -euo pipefail
export LC_ALL=C
template=$(realpath "${1:-$(dirname "$0")/gleaner.pot}")
cd "$(dirname "$0")/.."

extract() {
    xgettext --from-code=UTF-8 --add-location=file --no-wrap --force-po \
        --keyword= --keyword=_ --keyword=N_ --keyword=M_ --keyword={P_,ngettext,message_plural}:1,2 --output=- "$@" |
        sed s/charset=CHARSET/charset=UTF-8/
}

# The keywords in capitals are the rows of the tables of settings.
mapfile -t code < <(find lib client sched_sim demo -name '*.[ch]' | sort)
mapfile -t settings < <(find lib client po -name '*.def' | sort)
msgcat --no-wrap --use-first --output-file="$template" - <(extract --language=C "${code[@]}") \
    <(extract --language=C -k{SWITCH:3,NUMBER:6,TEXT:3,LIST:2,INERT:4} "${settings[@]}") \
    <(extract --language=JavaScript client/web/{,views/}*.js) <<'END'
# The text that Gleaner shows. po/update.sh makes this file.
msgid ""
msgstr ""
"Project-Id-Version: gleaner\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
END

(($#)) || for catalogue in po/*.po; do
    msgmerge --quiet --no-wrap --no-fuzzy-matching "$catalogue" "$template" |
        msgattrib --no-wrap --no-obsolete --output-file="$catalogue"
    msgfmt --check --statistics --verbose --output-file=/dev/null "$catalogue"
done
