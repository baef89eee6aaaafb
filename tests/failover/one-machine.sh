#!/bin/bash
# --standby with a local state directory, and with one that is not there yet.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"

enter_sandbox "$@"

FLAGS=(--standby --portmap off --exports /run/exports)

# launch NAME STATE-DIRECTORY [FLAG...]
launch() {
	mkdir -p "$SCRATCH/$1"
	rm -f "$SCRATCH/$1"/{pid,status}
	: >"$SCRATCH/$1/log"
	daemon_supervise "$SCRATCH/$1" "${FLAGS[@]}" --state-dir "${@:2}" </dev/null &>/dev/null &
}

has_logged() {
	grep -Eq "$2" "$SCRATCH/$1/log"
}

control() {
	"$SHARDNFS_BUILD/shardnfsctl" --state-dir "$@"
}

a_free_directory_is_served_at_once() {
	launch first /run/state
	eventually has_logged first 'ready on port 2049'
	same active "$(control /run/state role --exit-code)"
	contains 'not on a shared filesystem' "$(fails control /run/state handover 2>&1)"
	test ! -e /run/state/active
}

a_standby_stops_cleanly() {
	launch second /run/state
	eventually has_logged second 'standing by'
	same active "$(control /run/state role)"
	DAEMON=second daemon_stop
	control /run/state health
}

a_standby_takes_the_same_port() {
	launch second /run/state
	eventually has_logged second 'standing by'
	DAEMON=first daemon_kill
	eventually has_logged second 'ready on port 2049'
	control /run/state health
	DAEMON=second daemon_stop
}

# The first release locks only the directory.
it_waits_for_the_first_release() {
	exec 8</run/state
	flock 8
	launch second /run/state 8<&-
	eventually has_logged second 'standing by'
	flock --unlock 8
	eventually has_logged second 'ready on port 2049'
	DAEMON=second daemon_stop
}

a_mistake_in_the_settings_does_not_stop_a_takeover() {
	echo 'threads = 3' >/run/settings
	launch first /run/state
	eventually has_logged first 'ready on port 2049'
	launch second /run/state --config /run/settings
	eventually has_logged second 'standing by'
	echo 'threads = many' >/run/settings
	DAEMON=first daemon_stop
	eventually has_logged second 'ready on port 2049'
	contains '^threads = 3$' "$(control /run/state get)"
	DAEMON=second daemon_stop
}

nothing_is_made_beneath_a_mount_point() {
	mkdir /run/bare
	launch first /run/bare/state
	eventually has_logged first 'standing by'
	has_logged first 'waiting for the state directory .*: mount its filesystem, or make it'
	contains '^standby$' "$(control /run/bare/state role)"
	contains 'no state directory' "$(fails control /run/bare/state tls init 2>&1)"
	contains 'is a standby' "$(fails control /run/bare/state advise 2>&1)"
	contains 'is a standby' "$(fails control /run/bare/state stats 1 1 2>&1)"
	same '' "$(ls /run/bare)"
	mount -t tmpfs tmpfs /run/bare
	mkdir /run/bare/state
	eventually has_logged first 'ready on port 2049'
	same active "$(control /run/bare/state role)"
	DAEMON=first daemon_stop
}

# The two daemons of a pair may share /run, as under `ip netns exec`.
another_network_namespace_is_another_machine() {
	local in_other=(unshare --net "$SHARDNFS_BUILD/shardnfsctl" --state-dir /run/late/state role)
	launch first /run/late/state
	eventually has_logged first 'standing by'
	contains '^standby$' "$("${in_other[@]}")"
	contains 'in another network namespace' "$(fails "${in_other[@]}" --exit-code 2>&1)"
	DAEMON=first daemon_stop
	: >"$SCRATCH/first/log"
	unshare --net "$SHARDNFS_BUILD/shardnfsd" "${FLAGS[@]}" --state-dir /run/late/state &>"$SCRATCH/first/log" &
	eventually has_logged first 'standing by'
	fails control /run/late/state role
	kill $!
	wait $!
}

nor_does_exportfs_make_it() {
	make_private_etc
	printf '%s\n' 'standby = yes' 'state-dir = /srv/state' >/etc/shardnfs.conf
	contains 'cannot open the state directory' \
		"$(fails "$SHARDNFS_BUILD/shardnfs-exportfs" 127.0.0.1:/run/export 2>&1)"
	test ! -e /srv/state
}

a_pipe_cannot_be_read_again() {
	contains 'no file that can be read again, as a standby has to' \
		"$(fails "$SHARDNFS_BUILD/shardnfsd" "${FLAGS[@]}" --state-dir /run/state --config <(echo) 2>&1)"
}

mkdir /run/export
echo '/run/export 127.0.0.1(rw)' >/run/exports
check "a free directory is served at once" a_free_directory_is_served_at_once
check "a standby leaves the control socket alone, and stops cleanly" a_standby_stops_cleanly
check "a standby takes over the same port" a_standby_takes_the_same_port
check "it waits for the first release too" it_waits_for_the_first_release
check "a mistake in the settings does not stop a takeover" a_mistake_in_the_settings_does_not_stop_a_takeover
check "nothing is made beneath a bare mount point" nothing_is_made_beneath_a_mount_point
check "another network namespace is another machine" another_network_namespace_is_another_machine
check "settings from a pipe are refused" a_pipe_cannot_be_read_again
check "nor does shardnfs-exportfs make the directory" nor_does_exportfs_make_it
end_tests
