#!/bin/sh
# SPDX-License-Identifier: MIT
# Make FOLDER/disk.img, a Debian 13 that has what our packages depend on, and has downloaded the
# kernel of its backports. Both kernels are unpacked beside it, in stable/ and backports/.
#
# usage: image.sh CACHE FOLDER
# shellcheck disable=SC2154 # root.sh sets $root and $here
set -eu
# shellcheck source=/dev/null
. "$(dirname "$0")/root.sh"
out=$2
kernel='linux-image-amd64 linux-headers-amd64'
archives=/var/cache/apt/archives

# unpack FOLDER APT-OPTION...: download a kernel, and keep its files.
unpack() {
	folder=$out/$1
	shift
	mkdir "$folder"
	# shellcheck disable=SC2086 # one word for each package
	set -- "$@" $kernel
	apt_inside --download-only install "$@"
	# The names of the files, which apt gives only for those that it lacks.
	wanted=$(apt_inside --print-uris -o Dir::Cache::Archives=/tmp install "$@" | cut -d ' ' -f 2)
	for deb in $wanted; do
		case $deb in
		linux-headers* | linux-kbuild*) ;;
		linux-*-amd64_*) dpkg-deb --extract "$root$archives/$deb" "$folder" ;;
		esac
	done
}

new_root trixie
rm "$root"/debs/tessera-mpi_*
# An emulated processor takes minutes to index the drivers of hardware that the guest lacks.
cat >"$root/etc/dpkg/dpkg.cfg.d/few-modules" <<'END'
path-exclude=/usr/lib/modules/*/kernel/*.ko*
path-include=/usr/lib/modules/*/kernel/drivers/gpu/drm/drm*
END
# shellcheck disable=SC2046 # one word for each package
install_prerequisites $(our_packages)
apt_inside install initramfs-tools
unpack stable
# shellcheck disable=SC2086 # one word for each package
apt_inside install $kernel
unpack backports --target-release trixie-backports

inside useradd --create-home --groups render member
inside useradd --create-home outsider

mkdir "$root/upgrade"
for deb in $wanted; do
	cp "$root$archives/$deb" "$root/upgrade/"
done
umount "$root$archives" "$root/proc"
mv "$root"/upgrade/* "$root$archives/"
rmdir "$root/upgrade"
mkfs.ext4 -q -d "$root" "$out/disk.img" 4G

# The image is made, so this root can be spoilt, to build a module for the newer kernel.
mount -t proc proc "$root/proc"
apt_inside install --target-release trixie-backports linux-headers-amd64
release=$(basename "$out"/backports/usr/lib/modules/*)
inside sh -s "/usr/src/linux-headers-$release" /awake <"$here/build-awake.sh"
cp "$root/awake/awake.ko" "$out/backports/"
chown -R --reference="$out" "$out"
