#!/usr/bin/env bash
# What arm_trial.sh runs inside its virtual machine. Each part takes an architecture.
set -uo pipefail
grep -q /mnt/arm_guest.sh /proc/cmdline || {
    echo "This removes Gleaner's data, so it runs only in the machine that arm_trial.sh starts." >&2
    exit 1
}
export LC_ALL=C.UTF-8 HOME=/root DEBIAN_FRONTEND=noninteractive PATH=/usr/sbin:/usr/bin
data=/var/lib/boinc

eventually() {
    for _ in {1..300}; do
        ! "$@" || return 0
        sleep 1
    done
    false
}

prepare() {
    echo '127.0.0.1 localhost' >/etc/hosts
    dpkg --configure -a --force-depends
}

install_afresh() {
    dpkg --purge gleaner 2>/dev/null
    rm -rf /var/lib/boinc /var/lib/boinc-client
    dpkg -i "/mnt/$1/gleaner.deb"
}

part_units() {
    local program failed=0
    cd "/mnt/$1" || return
    for program in tests/unit/test_*; do
        CK_TIMEOUT_MULTIPLIER=10 LD_LIBRARY_PATH=$PWD srcdir=$PWD "$program" | grep ':[FE]:\|Checks:' ||
            failed=1
    done
    return $failed
}

part_demo() {
    install_afresh "$1" >/dev/null
    gleaner-demo --size 0.005 | tail -n 4
}

has_verdicts() {
    (($(grep -c '^cpu_[0-9]*: right' /tmp/project/output) == 2))
}

# The service computes for a project whose apps are armhf ones, whichever package it is from. Each
# task's CPU time must be a good part of its run time, and no more.
part_service() {
    install_afresh "$1" >/dev/null
    rm -rf /tmp/project /tmp/armhf
    mkdir /tmp/project
    dpkg -x /mnt/armhf/gleaner.deb /tmp/armhf
    /tmp/armhf/usr/bin/gleaner-demo --serve /tmp/project --cpu=2 --cuda=0 --opencl=0 --opencl_cpu=0 \
        --size=0.02 >/tmp/project/output &
    trap 'kill $!' EXIT
    eventually grep -q project_attach /tmp/project/output
    install -o boinc /tmp/project/ca-bundle.crt $data
    systemctl restart gleaner
    for setting in report_results_immediately=1 suspend_cpu_usage=0 niu_suspend_cpu_usage=0; do
        boinccmd --set $setting >/dev/null
    done
    grep -o -- '--project_attach .*' /tmp/project/output | xargs boinccmd
    eventually has_verdicts
    awk '{ print "CPU time " $5 " s of " $11 " s" } !($5 > $11 / 10 && $5 < $11 + 1) { exit 1 }' \
        $data/job_log_*.txt
    grep '<\(p_vendor\|p_model\|p_features\|platform_name\|alt_platform\)>' $data/client_state.xml
    grep -q '>arm-unknown-linux-gnueabihf<' $data/client_state.xml
    grep -q '<p_features>.* neon ' $data/client_state.xml
    grep VmRSS "/proc/$(systemctl show --value -p MainPID gleaner)/status"
}

prepare >/tmp/log 2>&1 || cat /tmp/log
(($#)) || set -- service demo units
failed=0
for part in "$@"; do
    for architecture in arm64 armhf; do
        SECONDS=0
        (
            set -e
            "part_$part" $architecture
        )
        status=$?
        ((status == 0)) || journalctl -n 30 -o cat -u 'gleaner*'
        ((status == 0)) && verdict=ok || verdict=FAILED failed=1
        echo "$verdict $SECONDS s  $part on $architecture"
    done
done
((failed)) || echo "All passed"
