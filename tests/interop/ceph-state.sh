#!/bin/bash
# A state directory on CephFS serves one daemon at a time, through whichever mount.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/ceph.sh"

skip_if_sanitized "a cluster would take too long"
test_needs_ceph
enter_sandbox "$@"

# start_on MACHINE: each has its own mount of the one state directory.
start_on() {
	DAEMON=$1 daemon_start --port 0 --portmap off /run/export
}

is_refused_on() {
	local log
	log=$(fails start_on "$1" 2>&1)
	contains 'another shardnfsd is using the state directory .*, on server: ' "$log"
}

the_second_is_refused() {
	start_on one
	is_refused_on two
	DAEMON=one daemon_control stats >/dev/null
}

the_lock_outlasts_a_restart() {
	DAEMON=one daemon_control restart
	is_refused_on two
}

the_lock_ends_with_its_daemon() {
	DAEMON=one daemon_kill
	start_on two
	is_refused_on one
	DAEMON=two daemon_stop
	start_on one
	DAEMON=one daemon_stop
}

ceph_start
mkdir /run/export
for machine in one two; do
	ceph_mount "/run/$machine"
	mkdir -p "$SCRATCH/$machine"
	ln -s "/run/$machine/state" "$SCRATCH/$machine/state"
done
mkdir -m 700 /run/one/state
check "a second daemon is refused, and told where the first runs" the_second_is_refused
check "also after shardnfsctl restart" the_lock_outlasts_a_restart
check "after a kill or a stop, the other machine can start" the_lock_ends_with_its_daemon
end_tests
