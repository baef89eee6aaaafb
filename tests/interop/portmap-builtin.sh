#!/bin/bash
# With no rpcbind on the host, the usual tools find the daemon through its own portmapper.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/discovery.sh"

test_needs_discovery_tools
enter_sandbox "$@"

answers_versions_2_to_4() {
	same "$(printf 'program 100000 version %d ready and waiting\n' 2 3 4)" \
		"$(rpcinfo -t "$SERVER" 100000)"
}

knows_no_other_program() {
	contains 'Program not registered' "$(rpcinfo -t "$SERVER" 100099 1 2>&1)"
}

second_daemon_leaves_the_first_alone() {
	DAEMON=second serve_the_lan --port 3049
	same 2049 "$(registered_ports)"
	DAEMON=second daemon_stop
	same 2049 "$(registered_ports)"
}

follows_another_port() {
	daemon_stop
	serve_the_lan --port 0
	same "$(daemon_port)" "$(registered_ports)"
	nfs_ls_lists_the_export "$SERVER"
}

make_lan
make_neighbour
make_export
serve_the_lan

check_discovery
check "the portmapper answers versions 2 to 4" answers_versions_2_to_4
check "a broadcast from another machine finds it" a_broadcast_finds_it
check "another program is not registered" knows_no_other_program
check "a second daemon starts and leaves the first one's entries" \
	second_daemon_leaves_the_first_alone
check "clients find a port that the kernel picked" follows_another_port
daemon_log_if_failed
end_tests
