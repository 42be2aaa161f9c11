# Bash completion for gleaner, gleaner-demo and sched_sim, from the options that --help lists.
# shellcheck shell=bash

_gleaner() {
    local option argument options=()
    while read -r option argument; do
        [[ $option == "$3" && $argument ]] && return
        options+=("$option")
    done < <(LC_ALL=C "$1" --help 2>/dev/null | sed -En 's/^  (--[a-z_]+)( [A-Z]+)?.*/\1\2/p')
    mapfile -t COMPREPLY < <(compgen -W "${options[*]}" -- "$2")
}

complete -o default -F _gleaner gleaner gleaner-demo sched_sim
