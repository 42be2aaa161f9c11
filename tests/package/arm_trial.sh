#!/usr/bin/env bash
# Boots an arm64 system of this machine's Debian release, with 512 MB, systemd and no network. There
# it runs the unit tests and the demo of both ARM packages, installs each, and has its service compute.
# It needs root, mmdebstrap, fakeroot and qemu-system-arm, after "./run deb arm64 && ./run deb armhf".
#
#   tests/package/arm_trial.sh [PART]...   only some of the parts that arm_guest.sh has
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(realpath -m "${GLEANER_TRIAL:-build/trial}/arm")

# The libraries that the package for an architecture needs, each followed by a comma.
libraries() {
    dpkg-deb --field build/dist/gleaner_*_"$1".deb Depends | tr , '\n' |
        awk -v suffix=":$1," '/^ *(lib|zlib|ocl)/ { printf "%s%s", $1, suffix }'
}

# The packages' scripts are run by this machine's programs, which is far quicker than emulating them,
# and as nobody, so that they cannot change this machine. Those that cannot work so are left in /opt.
make_machine() {
    local root=$work/root archives
    mapfile -t archives < <(packaging/debian-archives.sh | sed 's/^/deb /')
    # shellcheck disable=SC2016 # for the hook's shell
    local fetch='cd "$1/opt" && export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG && apt-get -qq download \
        adduser ca-certificates $(apt-cache depends linux-image-cloud-arm64 |
        grep -o "linux-image-[0-9].*")'
    local wanted
    wanted=$(libraries arm64)$(libraries armhf)systemd-sysv,passwd,openssl
    rm -rf "$root"
    mkdir -p "$root"
    (cd / && setpriv --reuid nobody --regid nogroup --clear-groups env HOME=/tmp fakeroot \
        mmdebstrap --quiet --mode=chrootless --variant=essential --architectures=arm64,armhf \
        --skip=check/chrootless --dpkgopt=force-unsafe-io --include="$wanted" --customize-hook="$fetch" \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" - "${archives[@]}") | tar -x -C "$root"
    dpkg-deb --fsys-tarfile "$root"/opt/linux-image-*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$work/vmlinuz"
    rm "$root"/opt/linux-image-*.deb
    mke2fs -q -t ext4 -d "$root" "$work/disk.new" 2G
    mv "$work/disk.new" "$work/disk"
}

# The unit tests are linked with the very objects that the package was made of.
gather() {
    local tree
    tree=$(echo build/deb/"$1"/gleaner-*/)
    CONFIG_SITE=$PWD/build/sysroot/$1/config.site make -s -C "$tree" -j"$(nproc)" check TESTS=
    mkdir -p "$work/files/$1"
    tar -c -C "$tree" --exclude='*.[oa]' --exclude=.deps docs tests | tar -x -C "$work/files/$1"
    cp build/dist/gleaner_*_"$1".deb "$work/files/$1/gleaner.deb"
    cp -d build/sysroot/"$1"/usr/lib/*/lib{check,subunit}.so.* "$work/files/$1" 2>/dev/null || true
}

mkdir -p "$work"
[[ -f $work/disk ]] || make_machine
rm -rf "$work"/files{,.img}
gather arm64
gather armhf
cp tests/package/arm_guest.sh "$work/files"
mke2fs -q -t ext4 -d "$work/files" "$work/files.img" 1G

# This core runs 32-bit programs too, as a Raspberry Pi 4's does.
timeout --foreground 2h qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp 2 -m 512 -nic none \
    -nographic -no-reboot -kernel "$work/vmlinuz" \
    -device nvme,serial=trial \
    -drive "file=$work/disk,format=raw,if=none,id=root,snapshot=on" -device nvme-ns,drive=root \
    -drive "file=$work/files.img,format=raw,if=none,id=files" -device nvme-ns,drive=files \
    -append "root=/dev/nvme0n1 rootwait rw console=ttyAMA0 quiet mitigations=off systemd.show_status=0
        systemd.firstboot=off systemd.mask=serial-getty@ttyAMA0.service
        systemd.run=\"/bin/sh -c 'mount /dev/nvme0n2 /mnt; /mnt/arm_guest.sh $* >/dev/console 2>&1'\"" \
    </dev/null | tee "$work/log"
grep -q '^All passed' "$work/log"
