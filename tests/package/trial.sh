#!/usr/bin/env bash
# Tries the Debian package in a virtual machine that has systemd, Debian's kernel and Debian's BOINC,
# and no network. It needs root, debootstrap and qemu-system-x86, after "./run build",
# "./run deb" and "./run rpm".
#
#   tests/package/trial.sh [WORD]...   only the trials whose name holds one of the words
set -euo pipefail
cd "$(dirname "$0")/../.."
work=${GLEANER_TRIAL:-build/trial}

# The machine is made once, and no run changes it.
make_machine() {
    local root=$work/root
    [[ -d $root ]] || debootstrap --variant=minbase bookworm "$root" >/dev/null
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
    DEBIAN_FRONTEND=noninteractive unshare --mount --pid --fork --root "$root" --mount-proc sh -ec '
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends linux-image-amd64 systemd-sysv udev dbus \
            dbus-user-session iproute2 procps python3 openssl e2fsprogs man-db xvfb rpm boinc-client \
            boinc-manager boinctui libboinc-app7 libcsv3 libmicrohttpd12 libuv1 ocl-icd-libopencl1 \
            podman slirp4netns uidmap busybox-static
        systemctl mask apt-daily.timer apt-daily-upgrade.timer man-db.timer serial-getty@ttyS0
        rm -f /var/lib/man-db/auto-update /usr/sbin/policy-rc.d
        cd /opt && apt-get download -qq boinc-client && mv boinc-client_*.deb boinc-client.deb
        apt-get clean && rm -r /var/lib/apt/lists/*_*' >/dev/null
    echo 'source /mnt 9p trans=virtio,ro,msize=262144' >"$root/etc/fstab"
    cp -L "$root/vmlinuz" "$root/initrd.img" "$work"
    mke2fs -q -t ext4 -d "$root" "$work/disk.new" 8G
    mv "$work/disk.new" "$work/disk"
}

mkdir -p "$work"
[[ -f $work/disk ]] || make_machine
rm -rf build/staged
make -s -C build/obj install DESTDIR="$PWD/build/staged" >/dev/null

timeout --foreground 2h qemu-system-x86_64 -accel tcg -smp 2 -m 3G -nic none -nographic -no-reboot \
    -kernel "$work/vmlinuz" -initrd "$work/initrd.img" \
    -drive "file=$work/disk,format=raw,if=virtio,snapshot=on" \
    -virtfs local,path=.,mount_tag=source,security_model=none,readonly=on \
    -append "root=/dev/vda rw console=ttyS0 quiet mitigations=off systemd.show_status=0
        systemd.wants=multi-user.target systemd.run=\"/usr/bin/python3 -B /mnt/tests/package/guest.py $*\"" \
    </dev/null | tee "$work/log"
grep -q '^All passed' "$work/log"
