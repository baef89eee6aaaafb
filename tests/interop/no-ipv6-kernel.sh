#!/bin/bash
# A kernel booted with ipv6.disable=1 refuses even to make an IPv6 socket, which no namespace can
# imitate. So here the daemon runs in the guest, and the host is its client.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/discovery.sh"
source "$(dirname "$0")/../support/shell/guest.sh"

skip_if_sanitized "the daemon runs inside the emulated guest, where that is too slow"
test_needs_discovery_tools
test_needs_programs rpcbind
test_needs_guests
enter_sandbox "$@"

# The guest's tmpfs has file handles, which the directory that it shares with the host lacks.
serves_over_ipv4() {
	local own SHARDNFS_BUILD=$SCRATCH
	own=$(mktemp -d)
	fails test -e /proc/sys/net/ipv6
	SCRATCH=$own make_export
	SCRATCH=$own daemon_start --allow "$LAN" "$EXPORT"
	contains ' greeting$' "$(on_host nfs-ls "nfs://guest1$EXPORT")"
	SCRATCH=$own daemon_stop
}

make_lan
cp "$SHARDNFS_BUILD/shardnfsd" "$SCRATCH" # the build may lie where the guest has its own /tmp
guest_start 1 ipv6.disable=1

check "it serves with its own portmapper" in_guest 1 serves_over_ipv4
in_guest 1 rpcbind_start
check "it serves beside rpcbind" in_guest 1 serves_over_ipv4
end_tests
