#!/bin/bash
# The Linux kernel's client creates, renames and removes through the faulty proxy.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/guest.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs "the proxy, which is built with Check and libnfs" \
	test -x "$SHARDNFS_BUILD/tests/retry/proxy/proxy"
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

# workload PORT: prints the errors that it meets. Runs in the guest.
workload() {
	local job
	mount -t nfs -o "vers=3,nolock,noacl,proto=tcp,port=$1,mountport=$1,timeo=1,retrans=20" \
		"server:$EXPORT" /mnt
	for job in 1 2 3 4; do
		churn "/mnt/$job" 2>&1 &
	done
	wait
	umount /mnt
}

statistic() {
	"$SHARDNFS_BUILD/shardnfsctl" --state-dir "$(daemon_directory)/state" stats --json |
		grep -Po "\"$1\": *\K[0-9]+"
}

reported() {
	sed -n "s/^$1 //p" "$SCRATCH/report"
}

# run_in_mode MODE: sets $errors, $misses and $hits, and leaves the proxy's report.
run_in_mode() {
	local proxy
	mount -t tmpfs tmpfs "$EXPORT"
	DAEMON=$1
	daemon_start --drc "$1" --port 0 --portmap off -o rw,insecure,no_root_squash "$EXPORT"
	: >"$SCRATCH/report"
	"$SHARDNFS_BUILD/tests/retry/proxy/proxy" "$SERVER" "$(daemon_port)" "$seed" retransmits \
		>"$SCRATCH/report" &
	proxy=$!
	eventually test -s "$SCRATCH/report"
	errors=$(in_guest 1 workload "$(reported port)")
	kill "$proxy"
	wait "$proxy"
	misses=$(statistic misses) hits=$(statistic hits)
	daemon_stop

	cat "$SCRATCH/report"
	same 9 "$(grep -c ' [1-9][0-9]*$' "$SCRATCH/report")" # port, calls, seven kinds of fault
}

no_call_runs_twice() {
	run_in_mode "$1"
	same "" "$errors"
	same "$(reported calls)" "$misses"
	((hits > 0))
	same "" "$(ls -A "$EXPORT")"
}

calls_run_twice() {
	run_in_mode off
	contains 'File exists|No such file' "$errors"
}

mkdir "$EXPORT"
make_lan
guest_start 1
check "sharded: no call runs twice" no_call_runs_twice sharded
check "single: no call runs twice" no_call_runs_twice single
check "off: the same faults cause errors" calls_run_twice
end_tests
