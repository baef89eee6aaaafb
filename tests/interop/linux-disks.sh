#!/bin/bash
# ACLs, quotas and USB disks, with the Linux client and its tools. For quotas and FAT the daemon
# runs in the guest too, as the host's kernel may lack them.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/guest.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_programs setfacl rsync setpriv quota setquota mkfs.ext4 mkfs.vfat mkfs.exfat
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export
guest_modules+=(loop ext4 crc32c_generic quota_v2 vfat exfat nls_cp437 nls_ascii nls_utf8)

# as USER COMMAND...: with the further group 2000.
as() {
	setpriv --reuid "$1" --regid "$1" --groups 2000 "${@:2}"
}

# mount_afresh [SOURCE]
mount_afresh() {
	cd /
	! mountpoint -q /mnt || umount /mnt
	mount -t nfs -o nolock "${1:-server:$EXPORT}" /mnt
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
	mount_afresh
	set_some_acls /tmp/local
	set_some_acls tree
	same "$(acls_in /tmp/local)" "$(acls_in tree)"
	same "$(acls_in /tmp/local)" "$(on_host acls_in "$EXPORT/tree")"
}

copies() {
	mount_afresh
	cp -a tree by-cp
	rsync -aAX tree/ by-rsync
	same "$(acls_in /tmp/local)" "$(on_host acls_in "$EXPORT/by-cp")"
	same "$(acls_in /tmp/local)" "$(on_host acls_in "$EXPORT/by-rsync")"
}

shared_directory() {
	on_host install -d -m 2775 -g 2000 "$EXPORT/shared"
	on_host setfacl -d -m g::rwx "$EXPORT/shared"
	umask 022
	mount_afresh
	as 1001 touch shared/file
	as 1001 mkdir shared/directory
	same "664 2775" "$(on_host stat -c %a "$EXPORT"/shared/{file,directory} | xargs)"
	as 1002 tee shared/file shared/directory/other <<<text
}

without_acls() {
	mount_afresh "server:$SCRATCH/no-acl"
	umask 022
	touch file
	same 644 "$(stat -c %a file)"
	contains 'not supported' "$(fails setfacl -m u:1002:r file 2>&1)"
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
	mount_afresh "127.0.0.1:$DISK"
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

check "setfacl, getfacl and chmod do what they do on a local disk" in_guest 1 same_as_local
check "cp -a and rsync -aAX keep ACLs" in_guest 1 copies
check "a default ACL, and not the umask, decides the modes" in_guest 1 shared_directory
check "under no_acl, setfacl fails and the umask holds" in_guest 1 without_acls
check "quota shows a user their own usage and limits" in_guest 1 quotas
check "an open file on FAT outlives the kernel's inodes" in_guest 1 usb_disk vfat
check "an open file on exFAT outlives the kernel's inodes" in_guest 1 usb_disk exfat
daemon_stop
daemon_log_if_failed
end_tests
