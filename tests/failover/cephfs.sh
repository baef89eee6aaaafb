#!/bin/bash
# CephFS as an export, through ceph-fuse and then, in a guest, through the kernel's client.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/machines.sh"
source "$(dirname "$0")/calls.sh"
source "$(dirname "$0")/../support/shell/guest.sh"

test_needs_machines
test_needs_programs perl setpriv strace
[[ ${SHARDNFS_SANITIZER:-} ]] || test_needs_guests
enter_sandbox "$@"

# Each of these tests gets a new directory: $here on this machine, and $top through the daemon.
in_new_directory() {
	local here top
	here=$(mktemp -d "$EXPORT/XXXXXX")
	chmod 755 "$here"
	top=$(lookup "$root" "${here##*/}")
	"$@"
}

a_write_elsewhere_is_read_at_once() {
	local file round
	echo 0 >"$here/file"
	file=$(lookup "$top" file)
	exec 8<>"$here/file"
	for round in {100..140}; do
		printf %s "$round" 1<>"$here/file"
		same "$round" "$(text_of "$file")"
	done
}

names_and_modes_change_at_once() {
	local file
	has_status "$NOENT" "$(nfs 3 "$top" "$(string file)")"
	echo text >"$here/file"
	file=$(lookup "$top" file)
	CALLER=7 text_of "$file"
	chmod 600 "$here/file"
	has_status "$ACCES" "$(CALLER=7 read_file "$file")"
	mv "$here/file" "$here/renamed"
	same "$file" "$(lookup "$top" renamed)"
	same text "$(text_of "$file")"
	rm "$here/renamed"
	has_status "$STALE" "$(getattr "$file")"
}

# The lock keeps a file in it open, so that the daemon's kernel cannot just forget the former place.
a_moved_directory_keeps_its_handle() {
	local inner file
	mkdir -p "$here"/{a/inner,b/c}
	touch "$here/a/inner/file"
	inner=$(lookup "$top" a/inner)
	file=$(lookup "$inner" file)
	has_status "$OK" "$(lock "$file" 1)"
	mv "$here/a" "$here/renamed"
	has_status "$OK" "$(make_directory "$inner" first)"
	mv "$here/renamed" "$here/b/c/moved"
	has_status "$OK" "$(make_directory "$inner" second)"
	same "$(lookup "$inner" ../..)" "$(lookup "$top" b/c)"
	same 'file first second' "$(cd "$here/b/c/moved/inner" && echo *)"
	mv "$here/b" "$CEPHFS/outside-${here##*/}"
	has_status "$STALE" "$(getattr "$inner")"
	has_status "$OK" "$(unlock "$file" 1)"
}

locks_hold_across_the_cluster() {
	local file
	touch "$here/file"
	file=$(lookup "$top" file)
	has_status "$OK" "$(lock "$file" 1)"
	is_locked "$here/file"
	has_status "$OK" "$(unlock "$file" 1)"
	coproc fcntl_lock "$here/file" sh -c 'echo locked; read -r _'
	read -r <&"${COPROC[0]}"
	has_status "$DENIED" "$(lock "$file" 1)"
	echo >&"${COPROC[1]}"
	wait
}

a_snapshot_has_files_of_its_own() {
	local live old older
	echo older >"$here/file"
	mkdir "$here/.snap/1"
	echo old >"$here/file"
	mkdir "$here/.snap/2"
	echo live >"$here/file"
	live=$(lookup "$top" file) old=$(lookup "$top" .snap/2/file) older=$(lookup "$top" .snap/1/file)
	same 'older old live' "$(text_of "$older") $(text_of "$old") $(text_of "$live")"
	[[ -e $SCRATCH/in-snapshot ]] || echo "$older" >"$SCRATCH/in-snapshot"
}

the_state_directory_is_hidden() {
	local whole
	whole=$(mount_handle "$CEPHFS")
	has_status "$ACCES" "$(nfs 3 "$whole" "$(string state)")"
	mkdir "$CEPHFS/.snap/${here##*/}"
	has_status "$ACCES" "$(nfs 3 "$(lookup "$whole" ".snap/${here##*/}")" "$(string state)")"
}

# check_export CLIENT LOG
check_export() {
	check "$1: nothing is warned of" has_no_warning "$2"
	check "$1: a write elsewhere is read at once" in_new_directory a_write_elsewhere_is_read_at_once
	check "$1: names and modes change at once" in_new_directory names_and_modes_change_at_once
	check "$1: a moved directory keeps its handle" in_new_directory a_moved_directory_keeps_its_handle
	check "$1: locks hold across the cluster" in_new_directory locks_hold_across_the_cluster
	check "$1: a snapshot has files of its own" in_new_directory a_snapshot_has_files_of_its_own
	check "$1: the state directory is hidden" in_new_directory the_state_directory_is_hidden
}

has_no_warning() {
	same '' "$(grep -E 'warning|a map' "$1" || true)"
}

# What a daemon tells of one file, which it has to open by the handle alone.
sample() {
	identity_of "$sample"
	text_of "$sample"
	mount_handle "$EXPORT"
	lookup "$root" deep/down/sample
	identity_of "$(<"$SCRATCH/in-snapshot")"
	text_of "$(<"$SCRATCH/in-snapshot")"
}

# is_the_same_on ADDRESS
is_the_same_on() {
	dial "$1"
	same "$(<"$SCRATCH/sample")" "$(sample)"
}

another_machine_has_the_same_handles() {
	sample >"$SCRATCH/sample"
	DAEMON=one daemon_stop
	serve_on two
	is_the_same_on "$(address_of two)"
}

# A metadata server answers before it has stored a change, and relies on the client to repeat it.
# changes_are_durable NAME COMMAND...: COMMAND ends the daemon's machine.
changes_are_durable() {
	local top
	has_status "$OK" "$(make_directory "$root" "$1")"
	top=$(lookup "$root" "$1")
	has_status "$OK" "$(create "$top" removed)"
	has_status "$OK" "$(create "$top" file)"
	has_status "$OK" "$(remove "$top" removed)"
	has_status "$OK" "$(rename "$top" file renamed)"
	ceph_kill_mds
	"${@:2}"
	ceph_start_mds
	same renamed "$(ls "$EXPORT/$1")"
}

# The first release knew CephFS only as some FUSE filesystem, and signed its handles with that.
# These are its files and a handle of its own, for the export's root, which has the first number.
an_earlier_releases_handle_still_works() {
	local samples=${0%/*}/version-1
	install -d -m 700 "$SCRATCH/earlier"
	cp "$samples"/{handle-key,volumes} "$SCRATCH/earlier"
	launch_on one --state-dir "$SCRATCH/earlier"
	STATE=$SCRATCH/earlier await_role one active
	dial "$(address_of one)"
	same "$(<"$samples/identity")" "$(identity_of "$(<"$samples/handle")")"
	same "$(<"$samples/handle")" "$(mount_handle "$EXPORT")"
	DAEMON=one daemon_stop
}

# These run in the guest.

mount_with_the_kernel() {
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	mkdir -p "$CEPHFS"
	mount --internal-only -t ceph -o ms_mode=crc,name=admin,recover_session=clean "$SERVER:3300:/" "$CEPHFS"
}

# As systemd would, it starts the daemon again after a failure.
supervise() {
	until "$SHARDNFS_BUILD/shardnfsd" --config "$SCRATCH/shardnfs.conf"; do
		sleep 0.1
	done &>>"$SCRATCH/guest.log" 3>&- &
}

has_role() {
	[[ $("$SHARDNFS_BUILD/shardnfsctl" --state-dir "$STATE" role 2>&1) == "$1"* ]]
}

# stop_in_takeover N: after its Nth write of the file `active`, and so before it has a fence.
stop_in_takeover() {
	strace --follow-forks --trace-path "$STATE/active" --trace fsync --inject "fsync:signal=STOP:when=$1" \
		"$SHARDNFS_BUILD/shardnfsd" --config "$SCRATCH/shardnfs.conf" &>"$SCRATCH/stopped.log" 3>&- &
	eventually grep -q 'stopped by SIGSTOP' "$SCRATCH/stopped.log"
}

go_on_once_the_mount_works() {
	eventually touch "$CEPHFS/recovered"
	kill -s CONT "$(pidof shardnfsd)"
}

# These run on the host again.

the_kernels_client_has_the_same_handles() {
	in_guest 1 supervise
	in_guest 1 eventually has_role active
	is_the_same_on "$(guest_address 1)"
}

client_id_of_guest() {
	in_guest 1 "${client_id_command[@]}"
}

# Its mount recovers, but without the pages that it had not written back.
after_an_eviction_nothing_unsynced_is_trusted() {
	has_status "$OK" "$(lock "$sample" 1)"
	ceph_evict "$(client_id_of_guest)"
	eventually grep -q 'may reclaim them' "$SCRATCH/guest.log"
	in_guest 1 eventually has_role active
	contains 'the state directory .* is lost' "$(<"$SCRATCH/guest.log")"
	has_status "$OK" "$(lock "$sample" 1 1)"
}

a_daemon_that_is_evicted_in_its_takeover_gives_up() {
	local client files
	client=$(client_id_of_guest)
	in_guest 1 stop_in_takeover "$1"
	ceph_evict "$client"
	serve_on one
	files=$(stat --format %i "$STATE"/{replies,live-state})
	in_guest 1 go_on_once_the_mount_works
	eventually grep -q 'the state directory .* is lost' "$SCRATCH/stopped.log"
	same "$files" "$(stat --format %i "$STATE"/{replies,live-state})"
	dial "$(address_of one)"
	same sample "$(text_of "$sample")"
	DAEMON=one daemon_kill
}

# Without the heartbeat, Ceph would keep the lock for longer than this waits.
a_dead_kernel_client_is_replaced() {
	stand_by_on one
	guest_kill 1
	await_role one active
	dial "$(address_of one)"
	same sample "$(text_of "$sample")"
	DAEMON=one daemon_stop
}

boot_guest() {
	guest_start 1 7>&-
	in_guest 1 mount_with_the_kernel
	dial "$(guest_address 1)"
}

cluster_start
echo "$CEPHFS $LAN(ro,no_root_squash,insecure)" >>"$SCRATCH/exports"
machine_start one
machine_start two
mkdir -p "$EXPORT/deep/down"
echo sample >"$EXPORT/deep/down/sample"
check "an earlier release's handle still works" an_earlier_releases_handle_still_works

serve_on one
dial "$(address_of one)"
root=$(mount_handle "$EXPORT")
sample=$(lookup "$root" deep/down/sample)
check_export ceph-fuse "$SCRATCH/one/log"
check "another machine has the same handles and fsids" another_machine_has_the_same_handles
dial "$(address_of two)"
check "ceph-fuse: changes of names are durable" changes_are_durable by-fuse machine_kill two

if [[ ! ${SHARDNFS_SANITIZER:-} ]]; then
	guest_modules+=(ceph crc32c_generic)
	boot_guest
	check "the kernel's client has the same handles and fsids" the_kernels_client_has_the_same_handles
	check_export "the kernel's client" "$SCRATCH/guest.log"
	check "after an eviction, nothing unsynced is trusted" after_an_eviction_nothing_unsynced_is_trusted
	check "the kernel's client: changes of names are durable" changes_are_durable by-kernel guest_kill 1
	boot_guest
	check "a daemon that is evicted while it waits to take over gives up" a_daemon_that_is_evicted_in_its_takeover_gives_up 1
	check "so does one that is evicted after that wait" a_daemon_that_is_evicted_in_its_takeover_gives_up 2
	check "it serves again" the_kernels_client_has_the_same_handles
	check "a dead machine with the kernel's client is replaced" a_dead_kernel_client_is_replaced
	((tests_failed == 0)) || tail -n 50 "$SCRATCH/guest.log" | sed 's/^/# /'
fi
machine_logs_if_failed
end_tests
