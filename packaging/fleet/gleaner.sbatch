#!/bin/bash
# Computes for BOINC projects within a Slurm job's CPUs, memory, GPUs and time:
#
#     sbatch --time 12:00:00 --cpus-per-task 16 --mem 32G gleaner.sbatch [OPTION]...
#
# The options go to gleaner. With --keep_tasks, unfinished tasks wait for the node's next job.
#
#   GLEANER_ACCOUNTS  the file that names the projects    ~/.config/gleaner/accounts
#   GLEANER_DATA      where the data directories go       ~/.local/state/gleaner
#   GLEANER           the program                         gleaner
#
#SBATCH --job-name gleaner
#SBATCH --nodes 1
#SBATCH --ntasks 1
#SBATCH --output gleaner-%j.log
#SBATCH --open-mode append
set -euo pipefail
umask 077
: "${SLURM_JOB_ID:?start this script with sbatch}"

options=(--attach_file "${GLEANER_ACCOUNTS:-$HOME/.config/gleaner/accounts}")
options+=(--gui_rpc_unix_domain --no_info_fetch --device_name "$SLURMD_NODENAME")

# Not every cluster enforces what it has allotted, so Gleaner is told.
options+=(--cpus "$SLURM_CPUS_ON_NODE")
megabytes=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * SLURM_CPUS_ON_NODE))}
((megabytes)) || megabytes=$((${SLURM_MEM_PER_GPU:-0} * ${SLURM_GPUS_ON_NODE:-0}))
if ((megabytes == 0)); then # as large a part of the node's memory as of its CPUs
    megabytes=$(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) >> 20))
    megabytes=$((megabytes * SLURM_CPUS_ON_NODE / $(getconf _NPROCESSORS_ONLN)))
fi
options+=(--memory "${megabytes}M")
kind=${SLURM_JOB_GPUS:+gpu}
[[ $kind ]] || options+=(--no_gpus)
# Slurm sets both to the node's numbers, and AMD's OpenCL would apply one after the other.
[[ -z ${ROCR_VISIBLE_DEVICES-} ]] || unset GPU_DEVICE_ORDINAL

# SIGKILL follows SIGTERM after KillWait seconds.
kill_wait=$(scontrol show config | awk '$1 == "KillWait" { print $3 }')
options+=(--grace $((kill_wait > 10 ? kill_wait - 5 : kill_wait / 2 + 1)))

# A data directory stays with one node, which SQLite needs and which keeps projects from seeing a
# new host in each job. Jobs that share the node each lock a directory of their own, and one with no
# GPU never gets a directory with GPU tasks.
pool=${GLEANER_DATA:-$HOME/.local/state/gleaner}/$SLURMD_NODENAME
mkdir -p "$pool"
for ((number = 0; ; number++)); do
    directory=$pool/${kind:-cpu}$number
    exec 9>>"$directory.lock"
    flock --nonblock --conflict-exit-code 100 9 && break
    (($? == 100)) || {
        echo "$pool has no file locks: set GLEANER_DATA to another file system" >&2
        exit 1
    }
done
mkdir -p "$directory"

time_left=$(squeue --noheader --jobs "$SLURM_JOB_ID" --Format JobID,TimeLeft |
    awk -v job="$SLURM_JOB_ID" '$1 == job { print $2 }')
exec "${GLEANER:-gleaner}" --dir "$directory" --wall_time "$time_left" "${options[@]}" "$@"
