#!/bin/bash
# Two Linux clients lock files on a plain mount, through a reboot of one and a crash of the daemon.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/guest.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_programs flock rpc.statd rpcbind sm-notify sqlite3
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export ROWS=25

# These run in a guest.

# rpc.statd's files are kept outside the guest, so that they survive its reboot as on a disk.
boot_up() {
	mkdir -p "$SCRATCH/$HOSTNAME.nfs"/{sm,sm.bak}
	mount --bind "$SCRATCH/$HOSTNAME.nfs" /var/lib/nfs
	rpcbind_start
	sm-notify
	rpc.statd --no-notify
	mount -t nfs "server:$EXPORT" /mnt
	contains ',local_lock=none,' "$(findmnt --noheadings -o OPTIONS /mnt)"
}

# ask_for FILE: in the background. It makes /tmp/has-FILE once it has the lock, until let_go.
ask_for() {
	rm -f "/tmp/has-$1"
	flock "/mnt/$1" sh -c "echo \$\$ >/tmp/has-$1; exec sleep 1000" &>/dev/null &
}

await() {
	eventually test -s "/tmp/has-$1"
}

let_go() {
	kill "$(<"/tmp/has-$1")"
}

is_refused() {
	fails flock --nonblock "/mnt/$1" true
}

add_rows() {
	local row
	for ((row = 0; row < ROWS; row++)); do
		echo "begin immediate; update total set rows = rows + 1;"
		echo "insert into rows select '$HOSTNAME', rows, randomblob(3000) from total; commit;"
	done | sqlite3 -bail -cmd '.timeout 120000' /mnt/db
}

# These run on the host.

locks() {
	daemon_control locks
}

# listed KIND GUEST FILE
listed() {
	locks | grep -Eq "^$1 $(guest_address "$2") guest$2 [0-9]+ write 0-end $EXPORT/$3\$"
}

nothing_is_locked() {
	[[ ! $(locks) ]]
}

take() {
	in_guest "$1" ask_for "$2"
	in_guest "$1" await "$2"
	listed held "$1" "$2"
}

queue_for() {
	in_guest "$1" ask_for "$2"
	eventually listed waiting "$1" "$2"
}

finish_with() {
	in_guest "$1" await "$2"
	listed held "$1" "$2"
	in_guest "$1" let_go "$2"
	eventually nothing_is_locked
}

a_waiter_is_called_back() {
	take 1 contended
	in_guest 2 is_refused contended
	queue_for 2 contended
	in_guest 1 let_go contended
	finish_with 2 contended
	same "1 0" "$(daemon_statistic callbacks) $(daemon_statistic callbacks_failed)"
}

a_local_program_shuts_a_client_out() {
	sqlite3 "$EXPORT/db" 'create table rows (guest, number, ballast);
		create table total (rows); insert into total values (0);'
	coproc sqlite3 "$EXPORT/db"
	echo "begin exclusive; select 'locked';" >&"${COPROC[1]}"
	read -r <&"${COPROC[0]}"
	contains 'database is locked' "$(in_guest 1 sqlite3 /mnt/db 'select * from total' 2>&1 || true)"
	echo .quit >&"${COPROC[1]}"
	wait
}

a_client_shuts_a_local_program_out() {
	take 1 db
	contains 'database is locked' "$(sqlite3 "$EXPORT/db" 'select * from total' 2>&1 || true)"
	finish_with 1 db
}

both_write_one_database() {
	in_guest 1 add_rows &
	in_guest 2 add_rows
	wait $!
	same "ok $((2 * ROWS)) $((2 * ROWS)) 2" "$(sqlite3 "$EXPORT/db" 'pragma integrity_check;
		select rows from total; select count(distinct number) from rows;
		select count(distinct guest) from rows' | xargs)"
}

version_2_sees_the_same_locks() {
	in_guest 2 mkdir /tmp/v2
	in_guest 2 mount_version_2 "$EXPORT" /tmp/v2
	take 1 old
	in_guest 2 fails flock --nonblock /tmp/v2/old true
	finish_with 1 old
	in_guest 2 flock --nonblock /tmp/v2/old true
	in_guest 2 umount /tmp/v2
}

a_restart_with_no_locks_has_no_grace_period() {
	daemon_kill
	daemon_start_again
	same 0 "$(daemon_statistic grace_seconds_left)"
}

a_lock_is_reclaimed_after_a_crash() {
	take 1 kept
	daemon_kill
	daemon_start_again
	in_guest 2 ask_for kept
	eventually listed held 1 kept
	eventually listed waiting 2 kept
	in_guest 1 let_go kept
	finish_with 2 kept
}

a_client_dies_with_a_lock() {
	take 1 orphan
	queue_for 2 orphan
	guest_kill 1
}

its_return_frees_the_lock() {
	listed held 1 orphan
	in_guest 1 boot_up
	finish_with 2 orphan
	contains 'guest1 .* has restarted' "$(daemon_log)"
}

a_waiter_dies() {
	take 2 skipped
	queue_for 1 skipped
	guest_kill 1
}

the_lock_does_not_stay_with_it() {
	in_guest 2 let_go skipped
	eventually nothing_is_locked
}

make_lan
mkdir "$EXPORT"
export GUEST_KERNEL
daemon_start --allow "$LAN" -o rw,no_root_squash --grace-seconds 8 "$EXPORT"
guest_start 1
guest_start 2

check "the daemon shows a plain mount command" \
	contains "mount with: mount -t nfs server:$EXPORT /mnt" "$(daemon_log)"
check "one client mounts without nolock" in_guest 1 boot_up
check "so does another" in_guest 2 boot_up
check "a waiter is called back" a_waiter_is_called_back
check "a local program shuts a client out" a_local_program_shuts_a_client_out
check "a client shuts a local program out" a_client_shuts_a_local_program_out
check "both write one SQLite database" both_write_one_database
check "NFSv2 sees the same locks" version_2_sees_the_same_locks
check "a restart with no locks has no grace period" a_restart_with_no_locks_has_no_grace_period
check "a lock is reclaimed after a crash" a_lock_is_reclaimed_after_a_crash
check "a client dies with a lock" a_client_dies_with_a_lock
guest_start 1
check "its return frees the lock" its_return_frees_the_lock
check "a waiter dies" a_waiter_dies
check "the lock does not stay with it" the_lock_does_not_stay_with_it
daemon_log_if_failed
end_tests
