#!/bin/bash
# ACLs, quotas and USB disks, with the Linux client and its tools. For quotas and FAT the daemon
# runs in the guest too, as the host's kernel may lack them.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/mounts.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_programs setfacl nfs4_setfacl rsync setpriv quota setquota mkfs.ext4 mkfs.vfat mkfs.exfat
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export
guest_modules+=(loop ext4 crc32c_generic quota_v2 vfat exfat nls_cp437 nls_ascii nls_utf8)

enter_mount() {
	mount_afresh "$@"
	cd /mnt
}

acls_in() (
	cd "$1"
	find . | sort | xargs getfacl --numeric
)

set_some_acls() (
	mkdir "$1"
	cd "$1"
	mkdir directory
	touch plain private directory/old
	setfacl -m u:1002:r,g::-,o::- private
	setfacl -m g:2000:rwx -m d:g:2000:rwx,d:o::- directory
	touch directory/new directory/stripped
	mkdir directory/inner directory/no-default
	setfacl -b directory/stripped
	setfacl -k directory/no-default
	chmod g-w directory/new
)

same_as_local() {
	enter_mount
	set_some_acls /tmp/local
	set_some_acls tree
	same "$(acls_in /tmp/local)" "$(acls_in tree)"
	same "$(acls_in /tmp/local)" "$(on_host acls_in "$EXPORT/tree")"
}

copies() {
	enter_mount
	cp -a tree by-cp
	rsync -aAX tree/ by-rsync
	same "$(acls_in /tmp/local)" "$(on_host acls_in "$EXPORT/by-cp")"
	same "$(acls_in /tmp/local)" "$(on_host acls_in "$EXPORT/by-rsync")"
}

shared_directory() {
	local shared=shared$VERSION
	on_host install -d -m 2775 -g 2000 "$EXPORT/$shared"
	on_host setfacl -d -m g::rwx "$EXPORT/$shared"
	umask 022
	enter_mount
	as 1001 touch "$shared/file"
	as 1001 mkdir "$shared/directory"
	same "664 2775" "$(on_host stat -c %a "$EXPORT/$shared"/{file,directory} | xargs)"
	as 1002 tee "$shared"/{file,directory/other} <<<text
}

# without_acls COMMAND...: it would set an ACL.
without_acls() {
	enter_mount "server:$SCRATCH/no-acl"
	umask 022
	touch "file$VERSION"
	same 644 "$(stat -c %a "file$VERSION")"
	contains 'not supported' "$(fails "$@" "file$VERSION" 2>&1)"
}

# nfs4_acl_of FILE: its entries, on one line.
nfs4_acl_of() {
	nfs4_getfacl "$1" | grep '^[AD]:' | xargs
}

nfs4_acls_are_shown() {
	enter_mount
	contains '(^| )A::1002:r[^w ]*( |$)' "$(nfs4_acl_of tree/private)"
	contains ' A:g:2000:rwaDx.* A:fdig:2000:rwaDx' "$(nfs4_acl_of tree/directory)"
}

nfs4_acls_are_set() {
	local name=granted$VERSION
	enter_mount
	install -d -m 755 "$name"
	install -m 600 /dev/stdin "$name/file" <<<secret
	fails as 1002 cat "$name/file"
	nfs4_setfacl -a A::1002:R "$name/file"
	contains '^user:1002:r--$' "$(on_host getfacl --numeric "$EXPORT/$name/file")"
	same secret "$(as 1002 cat "$name/file")"
	fails as 1002 tee "$name/file" </dev/null
	fails as 1003 cat "$name/file"
	nfs4_setfacl -a A:fdg:2000:RWX "$name"
	contains '^default:group:2000:rwx$' "$(on_host getfacl --numeric "$EXPORT/$name")"
	as 1003 mkdir "$name/inner"
	contains '^default:group:2000:rwx$' "$(on_host getfacl --numeric "$EXPORT/$name/inner")"
}

# Version 4 has no mask, so it shows each entry with the rights that the mask leaves.
effective_acls_in() {
	acls_in "$1" | sed -E 's/[-rwx]{3}\s+#effective://'
}

# Each ACL is translated there and back.
nfs4_acls_are_copied() {
	local name
	on_host cp -r "$EXPORT/tree" "$EXPORT/by-version-4"
	enter_mount
	find tree -mindepth 1 -printf '%P\n' | while read -r name; do
		nfs4_getfacl "tree/$name" | nfs4_setfacl -S - "by-version-4/$name"
	done
	same "$(effective_acls_in /tmp/local)" "$(on_host acls_in "$EXPORT/by-version-4")"
}

# serve_new_disk MOUNT-OPTIONS MKFS-COMMAND...: in the guest, and mounts it there.
serve_new_disk() {
	SCRATCH=$(mktemp -d)
	DISK=$SCRATCH/disk
	chmod 755 "$SCRATCH"
	mkdir "$DISK"
	truncate -s 40M "$SCRATCH/image"
	"${@:2}" "$SCRATCH/image"
	mount -o "loop,$1" "$SCRATCH/image" "$DISK"
	daemon_start -o rw,no_root_squash "$DISK"
	trap 'cd /; umount /mnt; daemon_stop' EXIT
	enter_mount "127.0.0.1:$DISK"
}

# quota_of USER [FLAG...]: the usage and limits for the mount, in blocks and then in files.
quota_of() {
	as "$1" quota --no-wrap "${@:2}" | awk '/^127/ { print $2, $3, $4, $5, $6, $7 }'
}

quotas() {
	serve_new_disk usrquota,grpquota mkfs.ext4 -q -O quota
	install -d -m 2777 -g 2000 "$DISK"
	setquota -u 1001 1000 2000 10 20 "$DISK"
	setquota -u 1002 3000 4000 0 0 "$DISK"
	setquota -g 2000 5000 6000 0 0 "$DISK"
	as 1001 dd if=/dev/zero of=file bs=1k count=100 conv=fsync
	same "100 1000 2000 1 10 20" "$(quota_of 1001)"
	same "101 5000 6000 2 0 0" "$(quota_of 1001 --group)"
	same "100 1000 2000 1 10 20" "$(quota_of 0 --user 1001)"
	same "" "$(quota_of 1001 --user 1002 || true)"
	contains 'quota exceeded' "$(fails as 1001 dd if=/dev/zero of=file bs=1M count=3 conv=fsync 2>&1)"
}

# usb_disk TYPE: a player has a film open while the disk is unplugged and plugged in again.
usb_disk() {
	local film
	serve_new_disk rw "mkfs.$1"
	mkdir -p "$DISK/films/old"
	seq 100000 | tee "$DISK"/films/old/{first,second} >/dev/null
	cd films/old
	exec {film}<second
	mv /mnt/films /mnt/videos
	eventually umount "$DISK" 2>/dev/null
	mount -o loop "$SCRATCH/image" "$DISK"
	echo 3 >/proc/sys/vm/drop_caches
	same "$(seq 100000 | cksum)" "$(cksum <&"$film")"
	exec {film}<&-
	same "first second" "$(echo *)"
}

make_lan
mkdir "$EXPORT" "$SCRATCH/no-acl"
cat >"$SCRATCH/exports" <<END
$EXPORT $LAN(rw,no_root_squash)
$SCRATCH/no-acl $LAN(rw,no_root_squash,no_acl)
END
daemon_start --exports "$SCRATCH/exports"
guest_start 1

check_version 3 "setfacl, getfacl and chmod do what they do on a local disk" same_as_local
check_version 3 "cp -a and rsync -aAX keep ACLs" copies
check_version 3 "under no_acl, setfacl fails and the umask holds" without_acls setfacl -m u:1002:r
for version in "${MINOR_VERSIONS[@]}"; do
	check_version "$version" "nfs4_getfacl shows POSIX ACLs" nfs4_acls_are_shown
	check_version "$version" "nfs4_setfacl sets POSIX ACLs, which then decide" nfs4_acls_are_set
done
check_version 4.2 "nfs4_getfacl and nfs4_setfacl copy the rights of POSIX ACLs" nfs4_acls_are_copied
check_version 4.2 "under no_acl, nfs4_setfacl fails and the umask holds" \
	without_acls nfs4_setfacl -s A::1002:R
for version in 3 4.2; do
	check_version "$version" "a default ACL, and not the umask, decides the modes" shared_directory
	check_version "$version" "quota shows a user their own usage and limits" quotas
done

# Under version 4, an open file keeps its disk busy.
check_version 3 "an open file on FAT outlives the kernel's inodes" usb_disk vfat
check_version 3 "an open file on exFAT outlives the kernel's inodes" usb_disk exfat
daemon_stop
daemon_log_if_failed
end_tests
