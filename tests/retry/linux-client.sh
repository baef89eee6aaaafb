#!/bin/bash
# The Linux kernel's client creates, renames and removes through the faulty proxy.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/guest.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs "the proxy, which is built with Check and libnfs" \
	test -x "$SHARDNFS_BUILD/tests/retry/proxy/proxy"
test_needs_programs jq
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export
seed=1

# Each program does many steps, since starting one is what takes time in a guest.
churn() {
	mkdir "$1" "$1"/{from,to} "$1"/from/directory{1..12} || true
	touch "$1"/from/file{1..12} || true
	mv -t "$1/to" "$1"/from/{directory,file}{1..12} || true
	rm "$1"/to/file{1..12} || true
	rmdir "$1"/to/directory{1..12} "$1"/{from,to} "$1" || true
}

# workload VERSION PORT: prints the errors that it meets. Runs in the guest.
workload() {
	local job options=vers=$1,port=$2
	[[ $1 != 3 ]] || options+=,nolock,noacl,proto=tcp,mountport=$2,timeo=1,retrans=20
	mount -t nfs -o "$options" "server:$EXPORT" /mnt
	for job in 1 2 3 4; do
		churn "/mnt/$job" 2>&1 &
	done
	wait
	umount /mnt
}

# changes_run VERSION: by the daemon's count. In version 4 these are those that the proxy knows.
changes_run() {
	if [[ $1 == 3 ]]; then
		daemon_query .drc.misses
	else
		daemon_query '.nfs4.operations | [.close, .create, .open, .remove, .rename, .setattr] |
			map(.calls) | add'
	fi
}

reported() {
	sed -n "s/^$1 //p" "$SCRATCH/report"
}

# run_in_mode VERSION MODE: sets $errors, $changes and $retries, and leaves the proxy's report.
run_in_mode() {
	local proxy habit=retransmits kinds_of_fault=7
	[[ $1 == 3 ]] || habit=reconnects kinds_of_fault=6
	mount -t tmpfs tmpfs "$EXPORT"
	DAEMON=$1-$2
	daemon_start --drc "$2" --port 0 --portmap off -o rw,insecure,no_root_squash "$EXPORT"
	: >"$SCRATCH/report"
	"$SHARDNFS_BUILD/tests/retry/proxy/proxy" "$SERVER" "$(daemon_port)" "$seed" "$habit" \
		>"$SCRATCH/report" &
	proxy=$!
	eventually test -s "$SCRATCH/report"
	errors=$(in_guest 1 workload "$1" "$(reported port)")
	kill "$proxy"
	wait "$proxy"
	changes=$(changes_run "$1")
	retries=$(daemon_query '.drc.hits + .nfs4.slot_retries')
	daemon_stop

	cat "$SCRATCH/report"
	same $((2 + kinds_of_fault)) "$(grep -c ' [1-9][0-9]*$' "$SCRATCH/report")" # port and calls
}

no_call_runs_twice() {
	run_in_mode "$@"
	same "" "$errors"
	same "$(reported calls)" "$changes"
	((retries > 0))
	same "" "$(ls -A "$EXPORT")"
}

calls_run_twice() {
	run_in_mode "$1" off
	contains 'File exists|No such file' "$errors"
}

mkdir "$EXPORT"
make_lan
guest_start 1
check "NFSv3, sharded: no call runs twice" no_call_runs_twice 3 sharded
check "NFSv3, single: no call runs twice" no_call_runs_twice 3 single
check "NFSv3, off: the same faults cause errors" calls_run_twice 3
check "NFSv4.0, sharded: no call runs twice" no_call_runs_twice 4.0 sharded
check "NFSv4.0, off: the same faults cause errors" calls_run_twice 4.0
check "NFSv4.2, sharded: no call runs twice" no_call_runs_twice 4.2 sharded
check "NFSv4.2, off: the slots alone let no call run twice" no_call_runs_twice 4.2 off
end_tests
