#!/bin/bash
# Beside a real rpcbind, the daemon registers there, and leaves live servers' entries alone.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/discovery.sh"

test_needs_discovery_tools
test_needs_programs rpcbind
enter_sandbox "$@"

unregisters() {
	same 2049 "$(registered_ports)"
	daemon_stop
	rpcinfo -p "$SERVER"
	same "" "$(registered_ports)"
}

# replaces_stale_entries PORT: the entries are then its own, which it shows by removing them.
replaces_stale_entries() {
	serve_the_lan
	daemon_kill
	same 2049 "$(registered_ports)"
	serve_the_lan --port "$1"
	same "$1" "$(registered_ports)"
	rpcinfo_lists_transports
	nfs_ls_lists_the_export "$SERVER"
	daemon_stop
	same "" "$(registered_ports)"
}

# spares_a_live_server [FLAG...]: these are the first daemon's.
spares_a_live_server() {
	local before
	serve_the_lan "$@"
	before=$(rpcinfo "$SERVER")
	DAEMON=second serve_the_lan --port 3049
	same "$before" "$(rpcinfo "$SERVER")"
	DAEMON=second daemon_stop
	same "$before" "$(rpcinfo "$SERVER")"
	same 2049 "$(registered_ports)"
	daemon_stop
}

serve_with_setting() {
	echo "$1" >/run/settings
	serve_the_lan --config /run/settings
}

restart_with_setting() {
	echo "$1" >/run/settings
	daemon_control restart
}

# follows_a_restart SETTING: the entries are those of a fresh start, and go at the stop.
follows_a_restart() {
	local wanted
	serve_with_setting "$1"
	wanted=$(rpcinfo "$SERVER" | sort)
	daemon_stop
	serve_with_setting ""
	restart_with_setting "$1"
	same "$wanted" "$(rpcinfo "$SERVER" | sort)"
	daemon_stop
	same "" "$(rpcinfo "$SERVER" | awk '$1 > 100000 && $1 != "program"')"
}

# Clients ask for the port just as they reconnect. An entry that is made anew moves to the end.
a_restart_leaves_right_entries_in_place() {
	local before
	serve_with_setting "nfs-versions = 3"
	before=$(rpcinfo "$SERVER")
	restart_with_setting ""
	same "$before" "$(rpcinfo "$SERVER" | head -n "$(wc -l <<<"$before")")"
	daemon_stop
}

make_lan
make_neighbour
make_export
RPCBIND_FLAG=-r rpcbind_start # or it passes no broadcast on
serve_the_lan

check_discovery
check "a broadcast that rpcbind passes on finds it" a_broadcast_finds_it
check "SIGTERM unregisters" unregisters
check "entries left by kill -9 are replaced" replaces_stale_entries 2049
check "entries left by kill -9 are replaced by those of another port" replaces_stale_entries 3049
check "a second daemon leaves the entries of one that answers" spares_a_live_server
check "it also leaves those of one that answers only on UDP" spares_a_live_server --udp
check "it also leaves those of one that is not on loopback" spares_a_live_server --bind "$SERVER"
for setting in "port = 3049" "nfs-versions = 3" "locks = off" "tcp = yes"; do
	check "the entries follow a restart with $setting" follows_a_restart "$setting"
done
check "a restart never takes away an entry that stays right" a_restart_leaves_right_entries_in_place
daemon_log_if_failed
end_tests
