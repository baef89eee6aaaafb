# shellcheck shell=bash
# Starts and ends shardnfsd. Its process id, log and status are kept in files, so that it can outlive
# the test that started it. Set DAEMON=NAME on a call to handle a second one, and
# DAEMON_USER=ID to start one without privilege.

# shellcheck source=tests/support/shell/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/sandbox.sh"

daemon_directory() {
	echo "$SCRATCH/${DAEMON:-daemon}"
}

# daemon_start [FLAG...] DIR: returns once it serves. The state directory is the same every time.
daemon_start() {
	local directory
	directory=$(daemon_directory)
	mkdir -p "$directory"
	printf '%s\0' "$@" >"$directory/arguments"
	rm -f "$directory"/{pid,status}
	: >"$directory/log"
	daemon_supervise "$directory" "$@" </dev/null &>/dev/null &
	eventually daemon_is_ready_or_gone
	[[ ! -s $directory/status ]] || { daemon_log >&2; return 1; }
}

daemon_supervise() {
	local status=0 program=("$SHARDNFS_BUILD/shardnfsd")
	if [[ ${DAEMON_USER:-} ]]; then
		cp "${program[0]}" "$1" # the user may have no way to the build
		chown "$DAEMON_USER" "$1"
		program=(setpriv --reuid "$DAEMON_USER" --regid "$DAEMON_USER" --clear-groups "$1/shardnfsd")
	fi
	"${program[@]}" --state-dir "$1/state" "${@:2}" &>>"$1/log" &
	echo $! >"$1/pid"
	wait $! || status=$?
	echo "$status" >"$1/status"
}

daemon_is_ready_or_gone() {
	local directory
	directory=$(daemon_directory)
	[[ -s $directory/status ]] || { [[ -s $directory/pid && $(daemon_port) ]]; }
}

# With the arguments of the last daemon_start.
daemon_start_again() {
	local arguments
	mapfile -d '' arguments <"$(daemon_directory)/arguments"
	daemon_start "${arguments[@]}"
}

# daemon_end_by SIGNAL EXPECTED-STATUS
daemon_end_by() {
	local directory
	directory=$(daemon_directory)
	kill -s "$1" "$(<"$directory/pid")"
	eventually test -s "$directory/status"
	same "$2" "$(<"$directory/status")"
}

daemon_stop() {
	daemon_end_by TERM 0
}

daemon_kill() {
	daemon_end_by KILL 137
}

# Between an end and a start. As after a reboot, clients then have to reclaim what they held.
daemon_lose_live_state() {
	rm "$(daemon_directory)/state/live-state"
}

# Kills it, and starts it again as after a reboot.
daemon_reboot() {
	daemon_kill
	daemon_lose_live_state
	daemon_start_again
}

daemon_log() {
	cat "$(daemon_directory)/log"
}

daemon_port() {
	sed -n 's/^shardnfsd: ready on port //p' "$(daemon_directory)/log"
}

daemon_control() {
	"$SHARDNFS_BUILD/shardnfsctl" --state-dir "$(daemon_directory)/state" "$@"
}

# daemon_statistic KEY: one whose name is in no other group.
daemon_statistic() {
	daemon_control stats | awk -v key="$1" '$1 == key { print $2 }'
}

# daemon_query FILTER: what jq makes of the statistics.
daemon_query() {
	daemon_control stats --json | jq --exit-status "$1"
}

# For just before end_tests.
daemon_log_if_failed() {
	((tests_failed == 0)) || daemon_log | tail -n 50 | sed 's/^/# /'
}
