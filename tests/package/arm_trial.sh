#!/usr/bin/env bash
# Boots an arm64 system of this machine's Debian release, with 512 MB, systemd and no network. There
# it runs the unit tests and the demo of both ARM packages, installs each, and has its service compute.
# It needs root and qemu-system-arm, after "./run deb arm64 && ./run deb armhf".
#
#   tests/package/arm_trial.sh [PART]...   only some of the parts that arm_guest.sh has
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$(realpath -m "${GLEANER_TRIAL:-build/trial}/arm")
root=$work/root

# The libraries that the package for an architecture needs.
libraries() {
    dpkg-deb --field build/dist/gleaner_*_"$1".deb Depends | tr , '\n' |
        awk -v architecture="$1" '/^ *(lib|zlib|ocl)/ { print $1 ":" architecture }'
}

# Does what "dpkg --unpack" would, which under emulation would take many minutes. The guest then
# configures the packages that have a script for that. The system's roots of trust are left out,
# since listing them takes minutes too.
unpack() {
    local control=$work/control info=$root/var/lib/dpkg/info name file state=installed
    dpkg-deb --control "$1" "$control"
    name=$(sed -n 's/^Package: //p' "$control/control")
    ! grep -qx 'Multi-Arch: same' "$control/control" ||
        name+=:$(sed -n 's/^Architecture: //p' "$control/control")
    dpkg-deb --fsys-tarfile "$1" |
        tar -xv --keep-directory-symlink -C "$root" --exclude='*/mozilla/*' --exclude=./usr/share/doc |
        sed 's#^\./$#/.#; s#^\.##; s#/$##' >"$info/$name.list"
    [[ ! -f $control/postinst ]] || state=unpacked
    { echo "Status: install ok $state" && cat "$control/control" && echo; } >>"$info/../status"
    for file in "$control"/{postinst,prerm,postrm,templates,config}; do
        [[ ! -f $file ]] || mv "$file" "$info/$name.${file##*/}"
    done
    rm -r "$control"
}

make_machine() {
    local wanted package
    mapfile -t wanted < <(libraries arm64 && libraries armhf)
    rm -rf "$root"
    mkdir -p "$root"/{usr/{bin,sbin,lib},var/lib/dpkg/{info,updates,triggers,alternatives}}
    ln -s usr/{bin,sbin,lib} "$root"
    echo 1 >"$root/var/lib/dpkg/info/format"
    printf 'arm64\narmhf\n' >"$root/var/lib/dpkg/arch"
    packaging/download-debs.sh "$work/apt" arm64,armhf '?and(?essential,?architecture(arm64))' mawk \
        systemd-sysv adduser ca-certificates debconf linux-image-cloud-arm64 "${wanted[@]}"
    for package in "$work"/apt/archives/*.deb; do
        case ${package##*/} in
        linux-image-[0-9]*)
            dpkg-deb --fsys-tarfile "$package" | tar -xO --wildcards './boot/vmlinuz-*' >"$work/vmlinuz"
            ;;
        linux-* | *initramfs* | dracut* | *klibc* | udev_*) ;; # this kernel boots with no modules
        *) unpack "$package" ;;
        esac
    done
    cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
    cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
    ln -s mawk "$root/usr/bin/awk"
    touch "$work/made"
}

# The unit tests are linked with the very objects that the package was made of.
gather() {
    local tree
    tree=$(echo build/deb/"$1"/gleaner-*/)
    CONFIG_SITE=$PWD/build/sysroot/$1/config.site make -s -C "$tree" -j"$(nproc)" check TESTS= CFLAGS=-O0
    mkdir -p "$root/mnt/$1"
    tar -c -C "$tree" --exclude='*.[oa]' --exclude=.deps docs tests | tar -x -C "$root/mnt/$1"
    cp build/dist/gleaner_*_"$1".deb "$root/mnt/$1/gleaner.deb"
    cp -d build/sysroot/"$1"/usr/lib/*/lib{check,subunit}.so.* "$root/mnt/$1" 2>/dev/null || true
}

mkdir -p "$work"
[[ -f $work/made ]] || make_machine
rm -rf "${root:?}/mnt" "$work/disk"
gather arm64
gather armhf
cp tests/package/arm_guest.sh "$root/mnt"
mke2fs -q -t ext4 -d "$root" "$work/disk" 2G >/dev/null

# This core runs 32-bit programs too, as a Raspberry Pi 4's does.
timeout --foreground 2h qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp 2 -m 512 -nic none \
    -nographic -no-reboot -kernel "$work/vmlinuz" \
    -drive "file=$work/disk,format=raw,if=none,id=root,cache=unsafe" -device nvme,drive=root,serial=trial \
    -append "root=/dev/nvme0n1 rootwait rw console=ttyAMA0 quiet panic=-1 mitigations=off
        systemd.show_status=0 systemd.firstboot=off systemd.default_timeout_start_sec=900
        systemd.run=\"/bin/sh -c '/mnt/arm_guest.sh $* >/dev/console 2>&1'\"" \
    </dev/null | tee "$work/log"
grep -q '^All passed' "$work/log"
