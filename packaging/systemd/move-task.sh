#!/bin/sh
# Moves the service's apps into the control group of gleaner-tasks.service, which only root can do.
# It reads process ids, and answers each with 0 if that process is moved or gone, and else with 1.
# It moves no process that is not gleaner.service's, or that of one of its cells.

move() {
    case $1 in '' | *[!0-9]*) return 1 ;; esac
    read -r group 2>/dev/null <"/proc/$1/cgroup" || return 0
    case $group in
    */user@*) return 1 ;;
    0::/gleaner.slice/gleaner-tasks.service/*) return 0 ;;
    0::/*.slice/gleaner.service | 0::/*.slice/gleaner-cell@*.service) ;;
    *) return 1 ;;
    esac
    echo "$1" >/sys/fs/cgroup/gleaner.slice/gleaner-tasks.service/main/cgroup.procs ||
        [ ! -e "/proc/$1" ]
}

while read -r pid; do
    if move "$pid"; then
        echo 0
    else
        printf 'A process in %s is not moved\n' "${group-no group}" >&2
        echo 1
    fi
done
