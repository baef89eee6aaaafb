#!/bin/bash
# The Linux kernel's client mounts a folder and does real work in it. What it writes is also
# looked at on the host, where the client's caches cannot flatter it.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/harness/daemon.sh"
source "$(dirname "$0")/harness/guest.sh"

test_needs_programs cc git make setpriv
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export

# mount_afresh [SOURCE]: on /mnt, with nothing cached. Runs in the guest, as all tests do.
mount_afresh() {
	cd /
	! mountpoint -q /mnt || umount /mnt
	mount -t nfs -o nolock "${1:-server:$EXPORT}" /mnt
}

plain_mount() {
	on_host mkdir "$EXPORT/plain"
	mount_afresh
	contains '^nfs .*vers=3,.*proto=tcp,' "$(findmnt --noheadings -o FSTYPE,OPTIONS /mnt)"
	echo hello >/mnt/plain/greeting
	same hello "$(on_host cat "$EXPORT/plain/greeting")"
}

subfolder_mount() {
	on_host mkdir -p "$EXPORT/deep/down/here"
	mount_afresh "server:$EXPORT/deep/down"
	same here "$(ls /mnt)"
}

ipv6_mount() {
	mount_afresh "[$SERVER6]:$EXPORT"
	contains ',proto=tcp6,' "$(findmnt --noheadings -o OPTIONS /mnt)"
	echo hello >/mnt/over-ipv6
	same hello "$(on_host cat "$EXPORT/over-ipv6")"
}

make_source_tree() {
	cp -r "$harness/../../../server" "$1"
	mkdir -p "$1/odd"/{empty,group,private,sticky}
	cd "$1/odd"
	seq 300000 >large
	echo secret | tee private/key group/notes read-only no-rights set-user $'caf\xe9' >/dev/null
	touch "$(printf 'n%.0s' {1..255})"
	ln large group/hard-link
	ln -s ../main.c relative
	ln -s /no/such/file dangling
	chown -R 1001:1001 private
	chown -R 1002:2000 group set-user
	chown -h 1003:1003 dangling
	chmod 700 private
	chmod 2750 group
	chmod 1777 sticky
	chmod 444 read-only
	chmod 0 no-rights
	chmod 4711 set-user
	touch -h -d '2001-02-03 04:05:06.123456789' relative read-only
}

attributes_in() {
	find "$1" -printf '%P: %y %m %U:%G links=%n %T@ %l' \
		\( -type d -o -printf ' bytes=%s' \) -printf '\n' | sort
}

copy_a_tree() {
	local original
	on_host make_source_tree "$SCRATCH/tree"
	original=$(on_host attributes_in "$SCRATCH/tree")
	mount_afresh
	cp -a "$SCRATCH/tree" /mnt/tree
	on_host diff -r --no-dereference "$SCRATCH/tree" "$EXPORT/tree"
	same "$original" "$(on_host attributes_in "$EXPORT/tree")"
	mount_afresh
	diff -r --no-dereference "$SCRATCH/tree" /mnt/tree
	same "$original" "$(attributes_in /mnt/tree)"
	test /mnt/tree/odd/large -ef /mnt/tree/odd/group/hard-link
}

make_repository() {
	git init --quiet --initial-branch main "$1/origin"
	cd "$1/origin"
	echo 'int product(int a, int b) { return a * b; }' >product.c
	cat >answer.c <<-'END'
		int printf(const char *, ...), product(int, int);
		int main(void) { printf("%d\n", product(6, 7)); }
	END
	echo 'answer: answer.o product.o' >Makefile
	git add .
	git -c user.name=test -c user.email=test@example.org commit --quiet --message first
	chown -R 1001:1001 "$1"
}

as_user() {
	setpriv --reuid 1001 --regid 1001 --clear-groups "$@"
}

# Not as root, because git writes to files that it has created read-only.
clone_and_build() {
	on_host make_repository "$EXPORT/home"
	mount_afresh
	cd /mnt/home
	as_user git clone --quiet --no-local origin clone
	as_user make -C clone
	same 42 "$(clone/answer)"
	on_host eventually "$EXPORT/home/clone/answer" # "Text file busy" until the daemon closes it
	on_host as_user git -C "$EXPORT/home/clone" fsck --strict
}

# bytes_at FILE OFFSET COUNT, with a dot for each zero.
bytes_at() {
	dd if="$1" iflag=skip_bytes,count_bytes skip="$2" count="$3" status=none | tr '\0' .
}

holds_the_sparse_data() {
	same $((5 * 2 ** 30 + 6)) "$(stat -c %s "$1")"
	same ...... "$(bytes_at "$1" $((2 ** 30)) 6)" # where a 32-bit offset would have put it
	same ..across.. "$(bytes_at "$1" $((2 ** 32 - 5)) 10)"
	same ..beyond "$(bytes_at "$1" $((5 * 2 ** 30 - 2)) 100)"
	test "$(du -k "$1" | cut -f 1)" -lt 10240
}

sparse_file() {
	mount_afresh
	printf across | dd of=/mnt/sparse oflag=seek_bytes seek=$((2 ** 32 - 3))
	printf beyond | dd of=/mnt/sparse oflag=seek_bytes seek=$((5 * 2 ** 30))
	on_host holds_the_sparse_data "$EXPORT/sparse"
	mount_afresh
	holds_the_sparse_data /mnt/sparse
}

many_names() {
	seq -f 'name-%05g' 20000
}

make_large_folder() {
	mkdir "$1"
	cd "$1"
	many_names | xargs touch
}

large_folder() {
	on_host make_large_folder "$EXPORT/large"
	mount_afresh
	ls /mnt/large >/tmp/listing
	many_names | diff - /tmp/listing
}

make_large_files() {
	mkdir "$1"
	head -c 96M /dev/urandom | split -d -b 12M - "$1/part"
}

kill_daemon_in_mid_copy() {
	eventually test -s "$EXPORT/copy/part01"
	daemon_kill
	fails test -e "$EXPORT/copy/part07"
}

survive_a_kill() {
	local copier
	on_host make_large_files "$SCRATCH/parts"
	mount_afresh
	mkdir /mnt/copy
	cp "$SCRATCH"/parts/* /mnt/copy &
	copier=$!
	strictly on_host kill_daemon_in_mid_copy
	on_host daemon_start_again # also after a failure, or the mount would hang
	wait "$copier"
	same 0 "$status"
	on_host diff -r "$SCRATCH/parts" "$EXPORT/copy"
}

make_lan
mkdir "$EXPORT"
daemon_start --allow "$LAN" --allow "$LAN6" -o rw,no_root_squash "$EXPORT"
guest_start 1

check "mount needs no port and no version" in_guest 1 plain_mount
check "a subfolder mounts" in_guest 1 subfolder_mount
check "a mount over IPv6 works" in_guest 1 ipv6_mount
check "cp -a keeps a tree's contents, links, modes, owners and times" in_guest 1 copy_a_tree
check "git clones, make builds, and the program runs" in_guest 1 clone_and_build
check "a sparse file holds data beyond 4 GiB" in_guest 1 sparse_file
check "a folder of 20,000 names lists each once" in_guest 1 large_folder
check "a copy ends intact after kill -9 of the daemon in its midst" in_guest 1 survive_a_kill
check "SIGTERM ends the daemon with status 0 while it is mounted" daemon_stop
daemon_log_if_failed
end_tests
