#!/bin/bash
# The Linux kernel's client mounts a directory and does real work in it. What it writes is also
# checked on the host, where the client's caches cannot hide a fault.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/mounts.sh"
source "$(dirname "$0")/../bench/mounted.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_programs cc git make setpriv
test_needs_guests
SANDBOX_SECONDS=1800 enter_sandbox "$@"
export EXPORT=$SCRATCH/export

# The tests run in the guest.

plain_mount() {
	on_host mkdir "$EXPORT/plain$VERSION"
	mount_afresh
	contains ",vers=${VERSION:-4.2},rsize=1048576,wsize=1048576,.*,proto=tcp," "$(mount_options)"
	echo hello >"/mnt/plain$VERSION/greeting"
	same hello "$(on_host cat "$EXPORT/plain$VERSION/greeting")"
}

subdirectory_mount() {
	on_host mkdir -p "$EXPORT/deep/down/here"
	mount_afresh "server:$EXPORT/deep/down"
	same here "$(ls /mnt)"
}

ipv6_mount() {
	mount_afresh "[$SERVER6]:$EXPORT"
	contains ',proto=tcp6,' "$(mount_options)"
	echo hello >"/mnt/over-ipv6-$VERSION"
	same hello "$(on_host cat "$EXPORT/over-ipv6-$VERSION")"
}

make_source_tree() {
	cp -r "$harness/../../../server/protocols" "$1"
	mkdir -p "$1/odd"/{empty,group,private,sticky}
	cd "$1/odd"
	seq 300000 >large
	echo secret | tee private/key group/notes read-only no-rights set-user $'caf\xe9' >/dev/null
	touch "$(printf 'n%.0s' {1..255})"
	ln large group/hard-link
	ln -s ../nfs3 relative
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

# attributes_in DIRECTORY DIGITS: with that many digits of the second's fraction.
attributes_in() {
	find "$1" -printf '%T@ %P: %y %m %U:%G links=%n %l' \
		\( -type d -o -printf ' bytes=%s' \) -printf '\n' |
		sed -E "s/(\.[0-9]{$2})[0-9]*/\1/" | sort
}

copy_a_tree() {
	local original tree=tree$VERSION digits=9
	[[ $VERSION != 2 ]] || digits=6
	on_host make_source_tree "$SCRATCH/$tree"
	original=$(on_host attributes_in "$SCRATCH/$tree" "$digits")
	mount_afresh
	cp -a "$SCRATCH/$tree" /mnt
	on_host diff -r --no-dereference "$SCRATCH/$tree" "$EXPORT/$tree"
	same "$original" "$(on_host attributes_in "$EXPORT/$tree" "$digits")"
	mount_afresh
	diff -r --no-dereference "$SCRATCH/$tree" "/mnt/$tree"
	same "$original" "$(attributes_in "/mnt/$tree" "$digits")"
	test "/mnt/$tree/odd/large" -ef "/mnt/$tree/odd/group/hard-link"
}

holds_the_special_files() {
	same "block block special file 8:17
fifo fifo 0:0
null character special file 1:3
wide character special file 300:70000" "$(cd "$1" && stat -c '%n %F %Hr:%Lr' -- *)"
}

special_files() {
	local directory=special$VERSION
	mount_afresh
	mkdir "/mnt/$directory"
	cd "/mnt/$directory"
	mkfifo fifo
	mknod block b 8 17
	mknod null c 1 3
	mknod wide c 300 70000
	on_host holds_the_special_files "$EXPORT/$directory"
	mount_afresh
	holds_the_special_files "/mnt/$directory"
	echo through >"/mnt/$directory/fifo" &
	same through "$(<"/mnt/$directory/fifo")"
}

# Whoever may write a file may give it the server's time, but only its owner any other.
touch_a_file() {
	local name=touched$VERSION before
	mount_afresh
	install -m 666 /dev/null "/mnt/$name"
	touch -a -d @1000000000.25 "/mnt/$name"
	touch -m -d @1100000000.5 "/mnt/$name"
	same "1000000000.250 1100000000.500" "$(on_host stat -c '%.3X %.3Y' "$EXPORT/$name")"
	fails as 1001 touch -d @1200000000 "/mnt/$name"
	before=$(on_host stat -c %Z "$EXPORT/$name")
	as 1001 touch "/mnt/$name"
	test "$(on_host stat -c %X "$EXPORT/$name")" -ge "$before"
	test "$(on_host stat -c %Y "$EXPORT/$name")" -ge "$before"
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

# Not as root, because git writes to files that it has created read-only.
clone_and_build() {
	local home=home$VERSION
	on_host make_repository "$EXPORT/$home"
	mount_afresh
	cd "/mnt/$home"
	as 1001 git clone --quiet --no-local origin clone
	as 1001 make -C clone
	same 42 "$(clone/answer)"
	on_host eventually "$EXPORT/$home/clone/answer" # "Text file busy" until the daemon closes it
	on_host as 1001 git -C "$EXPORT/$home/clone" fsck --strict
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
	local name=sparse$VERSION
	mount_afresh
	printf across | dd of="/mnt/$name" oflag=seek_bytes seek=$((2 ** 32 - 3))
	printf beyond | dd of="/mnt/$name" oflag=seek_bytes seek=$((5 * 2 ** 30))
	on_host holds_the_sparse_data "$EXPORT/$name"
	mount_afresh
	holds_the_sparse_data "/mnt/$name"
}

too_large_for_version_2() {
	on_host mkdir "$EXPORT/huge"
	on_host truncate -s $((2 ** 32 + 5)) "$EXPORT/huge/over"
	on_host truncate -s $((2 ** 32 - 1)) "$EXPORT/huge/largest"
	mount_afresh
	same $'largest\nover' "$(ls /mnt/huge)"
	same $((2 ** 32 - 1)) "$(stat -c %s /mnt/huge/largest)"
	contains 'File too large' "$(fails stat /mnt/huge/over 2>&1)"
	contains 'File too large' "$(fails cat /mnt/huge/over 2>&1)"
	contains 'File too large' "$(fails sh -c 'env echo more >>/mnt/huge/largest' 2>&1)"
	same $((2 ** 32 - 1)) "$(on_host stat -c %s "$EXPORT/huge/largest")"
}

many_names() {
	seq -f 'name-%05g' 20000
}

make_large_directory() {
	[[ ! -d $1 ]] || return 0
	mkdir "$1"
	cd "$1"
	many_names | xargs touch
}

large_directory() {
	on_host make_large_directory "$EXPORT/large"
	mount_afresh
	ls /mnt/large >/tmp/listing
	many_names | diff - /tmp/listing
}

make_large_files() {
	[[ ! -d $1 ]] || return 0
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
	on_host rm -rf "$EXPORT/copy"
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

run_the_benchmark() {
	mount_afresh
	bench_through_mounts
}

make_lan
mkdir "$EXPORT"
bench_share
daemon_start --allow "$LAN" --allow "$LAN6" -o rw,no_root_squash "$EXPORT"
guest_start 1

check "mount needs no option, and gets version 4.2" in_guest 1 with_version "" plain_mount
for version in 3 "${MINOR_VERSIONS[@]}"; do
	check_version "$version" "mount needs no port" plain_mount
	check_version "$version" "a subdirectory mounts" subdirectory_mount
	check_version "$version" "a mount over IPv6 works" ipv6_mount
	check_version "$version" "git clones, make builds, and the program runs" clone_and_build
	check_version "$version" "a sparse file holds data beyond 4 GiB" sparse_file
done
for version in 2 3 "${MINOR_VERSIONS[@]}"; do
	check_version "$version" "cp -a keeps contents, links, modes, owners and times" copy_a_tree
	check_version "$version" "a directory of 20,000 names lists each once" large_directory
	check_version "$version" "FIFOs and devices are made" special_files
	check_version "$version" "touch sets given times, or the server's" touch_a_file
done
check_version 2 "a file of 4 GiB is too large" too_large_for_version_2
check_version 3 "shardnfs-bench works through the mount, and remounts" run_the_benchmark
check "shardnfs-bench limits its daemon's memory" in_guest 1 bench_in_a_cgroup
for version in 3 "${MINOR_VERSIONS[@]}"; do
	check_version "$version" "a copy ends intact after kill -9 of the daemon" survive_a_kill
done
check "SIGTERM ends the daemon with status 0 while it is mounted" daemon_stop
daemon_log_if_failed
end_tests
