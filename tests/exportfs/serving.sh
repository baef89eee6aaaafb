#!/bin/bash
# What shardnfs-exportfs changes is what a client finds, also across the daemon's restarts.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/exportfs/common.sh
source "$(dirname "$0")/common.sh"

test_needs_programs nfs-ls mergerfs
enter_sandbox "$@"
make_machine

# serves NAME...: just those directories of /srv can be mounted.
serves() {
	local name found=()
	for name in a b c; do
		! nfs-ls "nfs://127.0.0.1/srv/$name?nfsport=2049&mountport=2049" &>/dev/null || found+=("$name")
	done
	same "$*" "${found[*]}"
}

export_in_file() {
	printf '/srv/%s localhost(insecure)\n' "$@" >/etc/exports
}

start_afresh() {
	export_in_file a
	exportfs -r
	serves a
}

works_before_the_first_start() {
	export_in_file a
	exportfs -ra
	[[ ! -e $(daemon_directory)/state ]]
	exportfs -o insecure localhost:/srv/b
	daemon_start --portmap off
	serves a b
}

changes_last_until_reexporting() {
	start_afresh
	exportfs -o insecure localhost:/srv/c
	exportfs -u localhost:/srv/a
	serves c
	contains '^/srv/c localhost.* # exportfs$' "$(daemon_control exports)"
	contains 'add the client 192.0.2.1$' "$(daemon_control why 192.0.2.1 /srv/c)"
	contains 'exports:1:.*has withdrawn /srv/a' "$(daemon_control reload)"
	serves c
	daemon_control restart
	serves c
	daemon_kill
	daemon_start_again
	serves c
	exportfs -r
	serves a
}

changes_end_at_a_reboot() {
	start_afresh
	exportfs -o insecure localhost:/srv/c
	exportfs -u localhost:/srv/a
	daemon_stop
	cat /proc/sys/kernel/random/uuid >/run/boot_id
	mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
	same $'/srv/a        \tlocalhost' "$(exportfs)"
	daemon_start_again
	serves a
}

a_mistake_stops_no_other_line() {
	start_afresh
	printf '%s\n' '/srv/a localhost(insecure,wr)' '/srv/b localhost(insecure)' >/etc/exports
	echo '/srv/c localhost(insecure)' >/etc/exports.d/zfs.exports
	contains '/etc/exports:1:[0-9]+: error: .*wr' "$(fails exportfs -ra 2>&1)"
	serves b c
	daemon_control restart
	rm /etc/exports.d/zfs.exports
}

a_change_by_hand_does_not_read_an_unfinished_edit() {
	start_afresh
	echo '/srv/a localhost(inse' >/etc/exports
	exportfs -o insecure localhost:/srv/b
	exportfs -f
	serves a b
}

a_missing_file_unexports_nothing() {
	start_afresh
	rm /etc/exports
	contains 'cannot be read' "$(fails exportfs -r 2>&1)"
	serves a
}

changes_at_the_same_time_all_count() {
	local n
	start_afresh
	for n in {1..12}; do
		exportfs "127.0.1.$n:/srv/b" &
	done
	wait
	same 12 "$(daemon_control exports | grep -c '^/srv/b ')"
}

odd_names_stay_text() {
	local name=$'/srv/new\nline #"\\ \e[31m\xff%41'
	start_afresh
	mkdir "$name"
	exportfs "five:$name"
	daemon_control restart
	same 2 "$(exportfs -s | wc -l)"
	exportfs -v | fails grep -q $'\e'
	exportfs -s >/etc/exports
	exportfs -r
	exportfs -u "five:$name"
	same 1 "$(exportfs | wc -l)"
	contains 'Invalid export syntax' "$(fails exportfs 'five(rw) *:/srv/b' 2>&1)"
	contains '^exportfs: five:/srv/b: error' "$(fails exportfs -o 'ro) *(rw' five:/srv/b 2>&1)"
	same 1 "$(exportfs | wc -l)"
}

damage_is_reported_and_mended_by_reexporting() {
	start_afresh
	exportfs five:/srv/b
	echo junk >>"$(daemon_directory)/state/exportfs"
	contains 'is damaged.*exportfs -r' "$(fails exportfs five:/srv/c 2>&1)"
	start_afresh
	exportfs five:/srv/c
}

# The daemon has read its exports, and then waits for its log to be read.
a_change_during_the_start_is_not_missed() {
	start_afresh
	daemon_stop
	mkfifo /run/log
	echo '/srv/a localhost(insecure,no_wdelay)' >/etc/exports
	exec 3<>/run/log
	dd if=/dev/zero of=/run/log bs=1 oflag=nonblock status=none 2>/dev/null || true
	"$SHARDNFS_BUILD/shardnfsd" --portmap off --state-dir "$(daemon_directory)/state" 2>/run/log &
	local pid=$!
	eventually grep -q pipe_write "/proc/$pid/wchan"
	export_in_file b
	exportfs -r
	grep -aq 'ready on port' <&3
	serves b
	kill "$pid"
	wait "$pid"
	daemon_start_again
}

a_disk_that_hangs_stops_no_change() {
	start_afresh
	mkdir /run/branch /run/pool
	mergerfs -f -o cache.attr=0,cache.entry=0 /run/branch /run/pool &
	local pool=$! status=0
	eventually grep -q ' /run/pool ' /proc/mounts
	kill -s STOP "$pool"
	printf '%s localhost(insecure)\n' /run/pool /srv/b >/etc/exports
	# The search for leaks would wait for the thread that is left on the disk.
	ASAN_OPTIONS=detect_leaks=0 timeout 60 /run/exportfs --state-dir "$(daemon_directory)/state" -ra || status=$?
	serves b || status=$?
	kill -s KILL "$pool"
	same 0 "$status"
}

changes_outlast_restarts_in_place() {
	local n
	start_afresh
	for n in {1..10}; do daemon_control restart; done &
	local restarts=$!
	while kill -0 "$restarts" 2>/dev/null; do
		exportfs -r
	done
	wait "$restarts"
}

as_user() {
	HOME=/run/home setpriv --reuid 1234 --regid 1234 --clear-groups "$@"
}

a_user_is_refused_unless_their_own_daemon_runs() {
	start_afresh
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	mkdir -m 700 /var/lib/shardnfs
	install -d -o 1234 /run/home
	cp "$SHARDNFS_BUILD"/shardnfs-exportfs /run/home
	contains 'run as root' "$(fails as_user /run/home/shardnfs-exportfs -ra 2>&1)"
	contains 'run as root' "$(fails as_user /run/home/shardnfs-exportfs five:/srv/b 2>&1)"
	DAEMON=own DAEMON_USER=1234 daemon_start --portmap off --port 2050 /srv/c
	mkdir -p /run/home/.local/state
	ln -s "$(DAEMON=own daemon_directory)/state" /run/home/.local/state/shardnfs
	contains '^/srv/c ' "$(as_user /run/home/shardnfs-exportfs)"
	DAEMON=own daemon_stop
}

root_changes_the_exports_of_a_users_daemon() {
	daemon_stop
	export DAEMON=user DAEMON_USER=1234
	daemon_start --portmap off -o insecure /srv/a
	exportfs -o insecure localhost:/srv/b
	serves a b
	exportfs -r
	serves a
	daemon_stop
}

# Debian 12's nfs-utils is older than xprtsec=, so like-nfs-utils.sh cannot compare these.
protections_are_listed_and_enforced() {
	local common=sync,wdelay,hide,no_subtree_check,sec=sys squash=root_squash,no_all_squash listed
	start_afresh
	exportfs -o rw cert/laptop:/srv/b
	exportfs -o secure,xprtsec=tls 'cert/*.lab:/srv/b'
	exportfs -o xprtsec=mtls:tls,xprtsec=tls,insecure,xprtsec=none localhost:/srv/c
	exportfs -o xprtsec=tls localhost:/srv/a
	serves c
	listed=$(exportfs -s)
	contains "^/srv/b  cert/laptop\\($common,rw,insecure,$squash,xprtsec=mtls\\)$" "$listed"
	contains "^/srv/b  cert/\\*.lab\\($common,ro,secure,$squash,xprtsec=mtls\\)$" "$listed"
	contains "^/srv/c .*$squash,xprtsec=mtls:tls,xprtsec=none\\)$" "$listed"
	exportfs -u cert/laptop:/srv/b
	fails grep laptop <<<"$(exportfs)"
}

for each in works_before_the_first_start changes_last_until_reexporting changes_end_at_a_reboot \
	a_mistake_stops_no_other_line a_change_by_hand_does_not_read_an_unfinished_edit \
	a_missing_file_unexports_nothing changes_at_the_same_time_all_count odd_names_stay_text \
	damage_is_reported_and_mended_by_reexporting a_change_during_the_start_is_not_missed \
	a_disk_that_hangs_stops_no_change changes_outlast_restarts_in_place \
	protections_are_listed_and_enforced \
	a_user_is_refused_unless_their_own_daemon_runs root_changes_the_exports_of_a_users_daemon; do
	check "${each//_/ }" "$each"
done
daemon_log_if_failed
end_tests
