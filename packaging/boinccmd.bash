# Bash completion for boinccmd, which works out the candidates itself: commands, their choices, and
# the daemon's projects, tasks and settings.
# shellcheck shell=bash

_boinccmd() {
    local words word candidate
    # COMP_WORDS is split at each ':' and '=', so the line is split again. read undoes backslashes.
    # shellcheck disable=SC2162
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    word=${words[-1]%.}
    unset 'words[-1]'
    COMPREPLY=()
    while IFS= read -r candidate; do
        printf -v candidate %q "$candidate"
        # Bash replaces only what follows the last ':' or '='.
        COMPREPLY+=("${candidate#"${word%"${word##*[:=]}"}"}")
    done < <("$1" --complete "${words[@]}" "$word" 2>/dev/null)
    if [[ ${words[-1]} == --set && ${#COMPREPLY[@]} == 1 ]]; then
        COMPREPLY[0]+='='
        compopt -o nospace 2>/dev/null
    fi
}

complete -o default -F _boinccmd boinccmd
