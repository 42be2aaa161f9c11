#!/usr/bin/env bash
# sysroot.sh ARCHITECTURE DIRECTORY: unpacks the libraries that Gleaner needs, for another of Debian's
# architectures. The machine's own packages are not touched. With CONFIG_SITE=DIRECTORY/config.site,
# "./configure --host=TRIPLET" then builds against them. Remove DIRECTORY to take in updates.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
architecture=${1:?usage: sysroot.sh ARCHITECTURE DIRECTORY}
root=$(realpath -m "${2:?usage: sysroot.sh ARCHITECTURE DIRECTORY}")
triplet=$(dpkg-architecture -a "$architecture" -q DEB_HOST_GNU_TYPE 2>/dev/null)
apt=$root/apt

# dpkg-shlibdeps reads in DEBIAN/ which package a library comes from.
unpack() {
    local part
    dpkg-deb --fsys-tarfile "$1" | tar -x --keep-directory-symlink -C "$root" --exclude=./usr/share/doc
    dpkg-deb --control "$1" "$apt/control"
    for part in shlibs symbols; do
        [[ ! -f $apt/control/$part ]] || cat "$apt/control/$part" >>"$root/DEBIAN/$part"
    done
    rm -r "$apt/control"
}

keep_links_inside() {
    local link
    find "$root" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$root$(readlink "$link")" "$link"
    done
}

write_settings() {
    cat >"$root/pkg-config" <<END
#!/bin/sh
PKG_CONFIG_LIBDIR='$root/usr/lib/$triplet/pkgconfig:$root/usr/share/pkgconfig' PKG_CONFIG_PATH= \\
    PKG_CONFIG_SYSROOT_DIR='$root' exec pkg-config "\$@"
END
    chmod +x "$root/pkg-config"
    cat >"$root/config.site" <<END
CC='$triplet-gcc --sysroot=$root'
PKG_CONFIG='$root/pkg-config'
EMULATOR='qemu-${triplet%%-*} -L $root'
END
}

mapfile -t packages < <(awk '$1 ~ /^(build|demo)$/ && $2 ~ /-dev$/ || $2 == "check" { print $2 }' \
    "$here/packages.txt")
wanted="$root ${packages[*]}"
[[ ! -f $root/holds || $(<"$root/holds") != "$wanted" ]] || exit 0
[[ ! -e $root || -d $root/DEBIAN ]] || {
    echo "$root holds something else" >&2
    exit 1
}

echo "Unpacking the libraries for $architecture" >&2
rm -rf "$root"
mkdir -p "$root"/{DEBIAN,usr/lib}
ln -s usr/lib "$root/lib"
"$here/download-debs.sh" "$apt" "$architecture" "${packages[@]}"
for package in "$apt"/archives/*.deb; do
    # Programs and their data are of no use here.
    [[ ${package##*/} != @(lib*|*dev_*|check_*|zlib1g_*|ocl-icd*|opencl-*) ]] || unpack "$package"
done
keep_links_inside
write_settings
rm -r "$apt"
echo "$wanted" >"$root/holds"
