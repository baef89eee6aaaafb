#!/bin/bash
# On a host that runs its own rpc.statd or lockd, the daemon takes their entries only if told to.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/discovery.sh"

test_needs_discovery_tools
test_needs_programs rpc.statd rpcbind
enter_sandbox "$@"

NLM_PROGRAM=100021
NSM_PROGRAM=100024

entries_of() {
	rpcinfo 127.0.0.1 | awk -v program="$1" '$1 == program'
}

statd_start() {
	mkdir -p /var/lib/nfs/{sm,sm.bak}
	rpc.statd --no-notify
	eventually rpcinfo -t 127.0.0.1 "$NSM_PROGRAM" >/dev/null
}

# A second daemon, of whose entries only the lock manager's are left, stands in for the kernel's.
lockd_start() {
	local version
	DAEMON=lockd serve_the_lan --port 4045 --nfs-versions 3
	rpcinfo -d "$NFS_PROGRAM" 3
	for version in 1 2 3; do
		rpcinfo -d "$MOUNT_PROGRAM" "$version"
	done
}

# says_to_mount_with OPTIONS [FLAG...]: if it serves no version 4, which has locks of its own.
says_to_mount_with() {
	contains "mount with: mount -t nfs server:$EXPORT /mnt\$" "$(daemon_log)"
	serve_the_lan --nfs-versions 2,3 "${@:2}"
	daemon_stop
	contains "mount with: mount -t nfs ${1:+-o $1 }server:$EXPORT /mnt\$" "$(daemon_log)"
}

# leaves_alone PROGRAM [FLAG...]: from its start until after its end.
leaves_alone() {
	local before
	before=$(entries_of "$1")
	contains ' tcp ' "$before"
	serve_the_lan "${@:2}"
	same "$before" "$(entries_of "$1")"
	same 2049 "$(registered_ports)"
	ports_of "$NLM_PROGRAM" >"$SCRATCH/lock-manager"
	daemon_stop
	same "$before" "$(entries_of "$1")"
}

beside_statd() {
	leaves_alone "$NSM_PROGRAM"
	same 2049 "$(<"$SCRATCH/lock-manager")"
	contains "warning: .*locks work, but .*rpc.statd.*shardnfsctl locks clear" "$(daemon_log)"
	says_to_mount_with ""
}

beside_lockd() {
	leaves_alone "$NSM_PROGRAM"
	leaves_alone "$NLM_PROGRAM"
	contains "warning: .*port 4045.*lockd and hang.*nolock.*--locks take-over" "$(daemon_log)"
	says_to_mount_with nolock
}

locks_off() {
	local program
	leaves_alone "$NSM_PROGRAM" --locks off
	leaves_alone "$NLM_PROGRAM" --locks off
	serve_the_lan --locks off
	for program in "$NLM_PROGRAM" "$NSM_PROGRAM"; do
		contains 'Program unavailable' \
			"$(fails rpcinfo -a "$SERVER.8.1" -T tcp "$program" 1 2>&1)"
	done
	daemon_stop
	fails grep 'warning: .*lock' <(daemon_log)
	says_to_mount_with nolock --locks off
}

take_over() {
	serve_the_lan --locks take-over
	same 2049 "$(ports_of "$NLM_PROGRAM")"
	same 2049 "$(ports_of "$NSM_PROGRAM")"
	daemon_stop
	fails grep 'warning: .*lock' <(daemon_log)
	says_to_mount_with "" --locks take-over
	same "" "$(ports_of "$NLM_PROGRAM" "$NSM_PROGRAM")"
}

make_lan
make_export
rpcbind_start

statd_start
check "rpc.statd keeps its entries, and the log says what is lost" beside_statd
lockd_start
check "lockd keeps its entries, and version 3 clients are told to use nolock" beside_lockd
check "--locks off serves neither program" locks_off
check "--locks take-over replaces the entries of both" take_over
daemon_log_if_failed
end_tests
