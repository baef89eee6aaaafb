#!/bin/bash
# Two Linux clients lock files with version 3, through a reboot of one and of the server.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/guest.sh"
source "$(dirname "$0")/locking.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_locking_tools
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export

a_waiter_is_called_back() {
	take 1 contended
	in_guest 2 is_refused contended
	queue_for 2 contended
	in_guest 1 let_go contended
	finish_with 2 contended
	same "1 0" "$(daemon_statistic callbacks) $(daemon_statistic callbacks_failed)"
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

a_reboot_with_no_locks_has_no_grace_period() {
	daemon_reboot
	same 0 "$(daemon_statistic grace_seconds_left)"
}

a_lock_is_reclaimed_after_a_reboot() {
	take 1 kept
	daemon_reboot
	contains 'may reclaim them' "$(daemon_log)"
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
	in_guest 1 mount_with_statd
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
make_database db
export GUEST_KERNEL
daemon_start --allow "$LAN" -o rw,no_root_squash --grace-seconds 8 "$EXPORT"
guest_start 1
guest_start 2

check "the daemon shows a plain mount command" \
	contains "mount with: mount -t nfs server:$EXPORT /mnt" "$(daemon_log)"
check "one client mounts without nolock" in_guest 1 mount_with_statd
check "so does another" in_guest 2 mount_with_statd
check "a waiter is called back" a_waiter_is_called_back
check "a local program shuts a client out" a_local_program_shuts_out 1 db
check "a client shuts a local program out" shuts_a_local_program_out 1 db
check "both write one SQLite database" both_write db
check "NFSv2 sees the same locks" version_2_sees_the_same_locks
check "a reboot with no locks has no grace period" a_reboot_with_no_locks_has_no_grace_period
check "a lock is reclaimed after the server's reboot" a_lock_is_reclaimed_after_a_reboot
check "a client dies with a lock" a_client_dies_with_a_lock
guest_start 1
check "its return frees the lock" its_return_frees_the_lock
check "a waiter dies" a_waiter_dies
check "the lock does not stay with it" the_lock_does_not_stay_with_it
daemon_log_if_failed
end_tests
