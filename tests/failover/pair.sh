#!/bin/bash
# An active daemon and a standby on one CephFS: the lock, handovers, takeovers and fencing.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/machines.sh"
source "$(dirname "$0")/calls.sh"

test_needs_machines
test_needs_programs curl perl strace
enter_sandbox "$@"

# The service address is moved by hand, so that a daemon that should be silent can still be called.
move_address() {
	on "$1" ip address delete "$SERVICE/32" dev eth0 2>/dev/null || true
	on "$2" ip address add "$SERVICE/32" dev eth0
	ip neighbour flush dev lan
}

metrics_of() {
	on "$1" curl --silent http://127.0.0.1:9000/metrics
}

statistic_of() {
	control "$1" stats --json | jq "$2"
}

# Names, sizes and times, but for the files that a standby's heartbeat or the successor may touch.
state_listing() {
	find "$STATE" -type f ! -name 'heartbeat-*' -printf '%p %i %s %T@\n' | sort
}

a_second_daemon_is_refused() {
	grep -v standby "$SCRATCH/shardnfs.conf" >"$SCRATCH/alone.conf"
	launch_on two --config "$SCRATCH/alone.conf"
	ends_with two 1
	contains 'another shardnfsd is using the state directory .*, on one: ' "$(log_of two)"
}

the_lock_outlasts_a_restart() {
	control one restart
	a_second_daemon_is_refused
}

a_handover_needs_a_standby() {
	contains 'no standby is waiting' "$(fails control one handover 2>&1)"
	same $'active\nno standby is seen' "$(control one role --exit-code)"
}

a_standby_serves_nothing() {
	stand_by_on two
	same '' "$(on two ss --no-header --all --numeric --tcp --udp 'sport = 2049 or sport = 111')"
	contains 'is a standby' "$(fails control two clients 2>&1)"
	contains '^unhealthy: .* is a standby' "$(fails control two health)"
}

each_machine_tells_its_own_role() {
	local status=0
	eventually role_is one .peer
	same $'active\na standby is waiting' "$(control one role)"
	control two role --exit-code || status=$?
	same 3 "$status"
	same '"standby"' "$(statistic_of two .failover.role)"
	contains '^shardnfs_failover_role\{role="active"\} 1$' "$(metrics_of one)"
	contains '^shardnfs_failover_role\{role="standby"\} 1$' "$(metrics_of two)"
	on one test -S "$STATE/control"
	contains "mount with: .* SERVICE-ADDRESS:" "$(log_of one)"
}

a_standby_checks_its_files_and_restarts() {
	control two reload
	echo 'threads = many' >>"$SCRATCH/shardnfs.conf"
	contains 'may be unable to take over' "$(fails control two reload 2>&1)"
	sed -i '$d' "$SCRATCH/shardnfs.conf"
	control two restart
	eventually role_is two '.role == "standby" and .peer'
}

# hands_over FROM TO
hands_over() {
	local verifier xid=$SRANDOM
	touch "$EXPORT/once"
	verifier=$(write_verifier "$file")
	has_status "$OK" "$(lock "$file" 1)"
	has_status "$OK" "$(XID=$xid remove "$root" once)"
	hand_over "$1"
	role_is "$2" '.role == "active"'
	move_address "$1" "$2"

	touch "$EXPORT/once"
	has_status "$OK" "$(XID=$xid remove "$root" once)"
	test -e "$EXPORT/once"
	same 0 "$(statistic_of "$2" .file_locks.grace_seconds_left)"
	has_status "$DENIED" "$(lock "$file" 2)"
	is_locked "$EXPORT/file"
	[[ $(write_verifier "$file") != "$verifier" ]]
	has_status "$OK" "$(unlock "$file" 1)"
}

# The retry has another xid and connection, so only the session can know it.
a_session_outlasts_a_handover() {
	local client session first
	read -r client session <<<"$(open_session)"
	touch "$EXPORT/once"
	first=$(remove_in "$session" 1 "$root" once)
	has_status "$OK" "$first"
	hand_over one
	move_address one two

	touch "$EXPORT/once"
	same "$first" "$(remove_in "$session" 1 "$root" once)"
	test -e "$EXPORT/once"
	has_status "$OK" "$(remove_in "$session" 2 "$root" once)"
	test ! -e "$EXPORT/once"
	close_session "$client" "$session" 3
	hand_over two
	move_address two one
}

has_left() {
	! control "$1" role --exit-code &>/dev/null
}

# The connection times out, since nothing answers it. A busy machine may make the attempt too late.
nobody_is_refused_while_the_address_moves() {
	local status=0 command round
	for ((round = 0; round < 5 && status != 124; round++)); do
		hand_over one &
		command=$!
		eventually has_left one
		timeout 0.5 bash -c "</dev/tcp/$SERVICE/2049" || status=$?
		wait "$command"
		hand_over two
	done
	same 124 "$status"
}

# take_port OPTION VALUE: another server gets the second machine's port. Its id is in $SCRATCH/other.
# shellcheck disable=SC2016 # these are Perl's
take_port() {
	rm -f "$SCRATCH/other"
	on two perl -MIO::Socket -e 'my $port = IO::Socket::INET->new(LocalPort => 2049, ReuseAddr => 1, @ARGV);
		print "$$\n"; close STDOUT; sleep' "$@" >"$SCRATCH/other" 2>&1 7>&- &
	eventually test -s "$SCRATCH/other"
}

a_standby_tells_of_a_port_that_it_could_not_get() {
	local warning='a takeover needs port 2049 of 0.0.0.0: Address already in use'
	DAEMON=two daemon_stop
	fails grep 'a takeover needs' "$SCRATCH/two/log"
	take_port Listen 1
	stand_by_on two
	contains "$warning" "$(log_of two)"
	contains "$warning" "$(fails control two reload 2>&1)"
	kill "$(<"$SCRATCH/other")"
	eventually control two reload

	echo "bind = $SERVICE" >>"$SCRATCH/shardnfs.conf"
	contains 'give --bind an address of this machine' "$(fails control two reload 2>&1)"
	sed -i '$d' "$SCRATCH/shardnfs.conf"
}

a_standby_that_cannot_start_hands_back() {
	take_port Proto udp
	has_status "$OK" "$(lock "$file" 1)"
	eventually role_is one .peer
	contains 'serves again' "$(fails control one handover 2>&1)"
	ends_with two 1
	kill "$(<"$SCRATCH/other")"
	stand_by_on two
	has_status "$DENIED" "$(lock "$file" 2)"
	has_status "$OK" "$(unlock "$file" 1)"
}

has_silent_disk() {
	[[ $(statistic_of "$1" '.disks["/mnt/slow"].silent_ns > 0') == true ]]
}

# The call could not finish in time, and so might run again on the other machine.
no_handover_while_a_disk_hangs() {
	local slow fuse answer
	slow=$(mount_handle /mnt/slow)
	fuse=$(<"$SCRATCH/one/slow.pid")
	eventually role_is one .peer
	kill -s STOP "$fuse"
	send 100003 3 9 "$(opaque "$slow")$(string made)$(words 0 0 0 0 0 0)"
	eventually has_silent_disk one
	answer=$(control one handover 2>&1 || true)
	kill -s CONT "$fuse"
	contains 'not handed over: the disk at /mnt/slow does not answer' "$answer"
	has_status "$OK" "$(receive 60)"
}

# The second machine's mount of that export is stopped for longer than a start waits for a disk.
locks_outlast_a_slow_export() {
	local slow fuse
	slow=$(lookup "$(mount_handle /mnt/slow)" file)
	has_status "$OK" "$(lock "$slow" 1)"
	fuse=$(<"$SCRATCH/two/slow.pid")
	kill -s STOP "$fuse"
	: >"$SCRATCH/two/log"
	hand_over one &
	eventually grep -Eq 'waiting for /mnt/slow|ready on port' "$SCRATCH/two/log"
	kill -s CONT "$fuse"
	wait $!
	contains '^EXTEND_TIMEOUT_USEC=180000000$' "$(<"$SCRATCH/notices")"
	hand_over two
	has_status "$DENIED" "$(lock "$slow" 2)"
	has_status "$OK" "$(unlock "$slow" 1)"
	sed -i /slow/d "$SCRATCH/exports"
}

is_served() {
	[[ $(getattr "$1") == "$(words "$OK")"* ]]
}

# The lock was saved under the first machine's device number, and the takeover has to renew that.
a_start_on_the_same_mount_waits_for_no_export() {
	local slow fuse
	slow=$(lookup "$(mount_handle /mnt/slow)" file)
	fuse=$(<"$SCRATCH/two/slow.pid")
	has_status "$OK" "$(lock "$slow" 1)"
	hand_over one
	move_address one two
	DAEMON=one daemon_stop
	DAEMON=two daemon_stop
	kill -s STOP "$fuse"
	NOTIFY_SOCKET=$SCRATCH/notify FDSTORE=0 launch_on two
	eventually grep -Eq 'waiting for /mnt/slow|ready on port' "$SCRATCH/two/log"
	kill -s CONT "$fuse"
	fails grep 'waiting for /mnt/slow' "$SCRATCH/two/log"
	eventually is_served "$slow"
	eventually is_locked "$CEPHFS/slow/file"
	has_status "$DENIED" "$(lock "$slow" 2)"
	has_status "$OK" "$(unlock "$slow" 1)"
	stand_by_on one
	hand_over two
	move_address two one
}

# To the daemon, it could be the first sign of an eviction that has not reached every server yet.
an_io_error_is_passed_on_after_a_second_check() {
	local results asked_at answered_at
	strace --follow-forks --attach "$(<"$SCRATCH/one/pid")" --trace-path "$EXPORT/file" --trace pwrite64 \
		--inject pwrite64:error=EIO &>"$SCRATCH/trace" &
	eventually grep -qs attached "$SCRATCH/trace"
	asked_at=${EPOCHREALTIME/./}
	results=$(nfs 7 "$file" "$(write_arguments y 2)")
	answered_at=${EPOCHREALTIME/./}
	kill $!
	wait $! || true
	has_status "$IO" "$results"
	test $((answered_at - asked_at)) -ge 1000000
}

a_stop_is_a_handover_too() {
	has_status "$OK" "$(lock "$file" 1)"
	DAEMON=one daemon_stop
	await_role two active
	move_address one two
	has_status "$DENIED" "$(lock "$file" 2)"
	stand_by_on one --grace-seconds 300
}

# The standby is stopped, since a busy machine may take more than a second to start the daemon.
a_crash_is_mended_on_its_own_machine() {
	kill -s STOP "$(<"$SCRATCH/one/pid")"
	DAEMON=two daemon_kill
	serve_on two
	kill -s CONT "$(<"$SCRATCH/one/pid")"
	has_status "$DENIED" "$(lock "$file" 2)"
	role_is one '.role == "standby"'
}

# The standby first leaves a second for that.
after_a_kill_the_lock_is_reclaimed() {
	local killed_at
	echo "$EXPORT/added $LAN(ro,insecure)" >>"$SCRATCH/exports"
	eventually role_is one .peer
	killed_at=${EPOCHREALTIME/./}
	DAEMON=two daemon_kill
	eventually grep -q 'this daemon takes over' "$SCRATCH/one/log"
	test $((${EPOCHREALTIME/./} - killed_at)) -ge 1000000
	await_role one active
	move_address two one
	has_status "$IN_GRACE" "$(lock "$file" 2)"
	has_status "$OK" "$(lock "$file" 1 1)"
	is_locked "$EXPORT/file"
	contains "^$EXPORT/added " "$(control one exports)"
	stand_by_on two
}

has_grace_for() {
	(($(statistic_of "$1" .file_locks.grace_seconds_left) > $2))
}

# The grace period of the last check is still running, since nobody has answered its notice.
a_pause_does_not_use_up_the_grace_period() {
	local left
	left=$(statistic_of one .file_locks.grace_seconds_left)
	test "$left" -gt 12
	kill -s STOP "$(<"$SCRATCH/one/pid")"
	sleep 12
	kill -s CONT "$(<"$SCRATCH/one/pid")"
	eventually has_grace_for one $((left - 11))
}

a_daemon_that_is_cut_off_pauses() {
	on one ip route add blackhole "$SERVER/32"
	await_role one paused
	fails control one role --exit-code
	fails on one timeout 2 rpcinfo -T tcp -a 127.0.0.1.8.1 nfs 3
	on one ip route delete blackhole "$SERVER/32"
	await_role one active
	on one rpcinfo -T tcp -a 127.0.0.1.8.1 nfs 3
	test "$(statistic_of one .failover.pauses)" -ge 1
	role_is two '.role == "standby"'
}

# Calls wait in its socket while it is stopped, and it finds them when it goes on.
a_paused_daemon_never_answers() {
	local listing client
	client=$(client_id_of one)
	signal_machine one STOP
	send 100003 3 0 ''
	send 100003 3 9 "$(opaque "$root")$(string too-late)$(words 0 0 0 0 0 0)"
	ceph_evict "$client"
	await_role two active
	eventually test -s "$STATE/connections"
	DAEMON=two daemon_stop
	listing=$(state_listing)
	signal_machine one CONT
	ends_after_eviction one
	fails receive 1
	same "$listing" "$(state_listing)"
	test ! -e "$EXPORT/too-late"
}

a_standby_waits_for_a_mount_that_works() {
	ceph_evict "$(client_id_of one)"
	launch_on one
	eventually grep -q 'may have to be mounted again' "$SCRATCH/one/log"
	on one "${unmount_by_force[@]}"
	on one mkdir -p "$STATE"
	eventually grep -q 'is now local' "$SCRATCH/one/log"
	same '' "$(on one ls "$STATE")"
	on one rmdir "$STATE"
	on one ceph-fuse "$CEPHFS" </dev/null &>/dev/null
	await_role one active
}

# Here Ceph would still take its writes, so only the fence is in their way.
a_replaced_daemon_runs_no_call() {
	local pid
	pid=$(<"$SCRATCH/one/pid")
	kill -s STOP "$pid"
	send 100003 3 9 "$(opaque "$root")$(string too-late)$(words 0 0 0 0 0 0)"
	printf %4096s '' | dd of="$STATE/active" bs=4096 iflag=fullblock oflag=direct conv=notrunc status=none
	sleep 3
	kill -s CONT "$pid"
	ends_with one 1
	contains 'another has taken it over' "$(log_of one)"
	fails receive 1
	test ! -e "$EXPORT/too-late"
}

# Its calls fail in the filesystem before its next regular check, and no client may hear of that.
an_evicted_daemon_passes_no_error_on() {
	local results client
	serve_on one
	client=$(client_id_of one)
	ceph_evict "$client" &
	while send 100003 3 7 "$(opaque "$file")$(write_arguments y 2)" && results=$(receive 5); do
		has_status "$OK" "$results"
		send 100003 3 3 "$(opaque "$root")$(string file)"
		results=$(receive 5) || break
		has_status "$OK" "$results"
	done
	ends_after_eviction one
}

# The program that a restart runs is a script, which stops before it runs the daemon.
an_eviction_during_a_restart_is_a_loss_too() {
	local client program=$SCRATCH/upgraded/shardnfsd
	mkdir "${program%/*}"
	ln -s "$SHARDNFS_BUILD/shardnfsd" "$program"
	SHARDNFS_BUILD=${program%/*} launch_on one
	await_role one active
	client=$(client_id_of one)
	rm "$program"
	install /dev/stdin "$program" <<-END
		#!/bin/bash
		[[ \$SHARDNFS_TRIAL ]] || { touch '$SCRATCH/is-between'; read -r <'$SCRATCH/go-on'; }
		exec '$SHARDNFS_BUILD/shardnfsd' "\$@"
	END
	mkfifo "$SCRATCH/go-on"
	control one restart &>/dev/null &
	eventually test -e "$SCRATCH/is-between"
	ceph_evict "$client"
	eventually fails on one touch "$CEPHFS/evicted"
	echo >"$SCRATCH/go-on"
	ends_after_eviction one
}

a_handover_that_nobody_takes_is_undone() {
	serve_on one
	stand_by_on two
	eventually role_is one .peer
	kill -s STOP "$(<"$SCRATCH/two/pid")"
	contains 'serves again' "$(fails control one handover 2>&1)"
	kill -s CONT "$(<"$SCRATCH/two/pid")"
	same y "$(text_of "$file")"
}

# Ceph makes everyone wait who needs a right that the dead machine has, so the fence must need none.
a_standbys_death_does_not_pause_the_daemon() {
	eventually role_is one .peer
	machine_kill two
	eventually role_is one '.peer | not'
	same y "$(text_of "$file")"
	role_is one '.role == "active"'
	contains 'has died' "$(fails control one restart 2>&1)"
	eventually control one restart
	same 1 "$(log_of one | grep -c 'did not hand over')"
	DAEMON=one daemon_stop
}

cluster_start
machine_start one
machine_start two
mkdir "$EXPORT/added"
mkdir "$CEPHFS/slow" /mnt/slow
touch "$EXPORT/file" "$CEPHFS/slow/file"
echo "/mnt/slow $LAN(rw,no_root_squash,insecure)" >>"$SCRATCH/exports"
for name in one two; do
	on "$name" ceph-fuse --client_mountpoint /slow --pid_file "$SCRATCH/$name/slow.pid" /mnt/slow </dev/null &>/dev/null
done
# shellcheck disable=SC2016 # these are Perl's
perl -MIO::Socket -le 'my $socket = IO::Socket::UNIX->new(Local => shift, Type => SOCK_DGRAM); $| = 1;
	print $notice while $socket->sysread($notice, 4096)' "$SCRATCH/notify" >"$SCRATCH/notices" &
serve_on one
move_address two one
dial "$SERVICE"
root=$(mount_handle "$EXPORT")
file=$(lookup "$root" file)

check "a second daemon is refused, and told where the first runs" a_second_daemon_is_refused
check "also after shardnfsctl restart" the_lock_outlasts_a_restart
check "a handover needs a standby" a_handover_needs_a_standby
check "a standby serves nothing" a_standby_serves_nothing
check "each machine tells its own role" each_machine_tells_its_own_role
check "a standby checks its files, and restarts" a_standby_checks_its_files_and_restarts
check "a handover keeps replies and locks, onto a later clock" hands_over one two
check "and back onto an earlier one" hands_over two one
check "a retry in an NFSv4 session runs once through a handover" a_session_outlasts_a_handover
check "nobody is refused while the address moves" nobody_is_refused_while_the_address_moves
check "a standby tells of a port that it could not get" a_standby_tells_of_a_port_that_it_could_not_get
check "a standby that cannot start hands back what it got" a_standby_that_cannot_start_hands_back
check "there is no handover while a disk hangs" no_handover_while_a_disk_hangs
check "a start on the same mount waits for no export" a_start_on_the_same_mount_waits_for_no_export
check "locks outlast a handover to a slow export" locks_outlast_a_slow_export
check "an I/O error is passed on after a second check" an_io_error_is_passed_on_after_a_second_check
check "a stop is a handover too" a_stop_is_a_handover_too
check "a crash is mended on its own machine" a_crash_is_mended_on_its_own_machine
check "after a kill, the standby takes over and the lock is reclaimed" after_a_kill_the_lock_is_reclaimed
check "a pause does not use up the grace period" a_pause_does_not_use_up_the_grace_period
check "a daemon that is cut off pauses, and goes on" a_daemon_that_is_cut_off_pauses
check "a paused daemon that has lost the lock neither answers nor writes" a_paused_daemon_never_answers
check "a standby waits for a mount that works" a_standby_waits_for_a_mount_that_works
check "a daemon that has been replaced runs no call" a_replaced_daemon_runs_no_call
check "an evicted daemon passes no error on" an_evicted_daemon_passes_no_error_on
check "an eviction during a restart is a loss too" an_eviction_during_a_restart_is_a_loss_too
check "a handover that nobody takes is undone" a_handover_that_nobody_takes_is_undone
check "a standby's death does not pause the daemon" a_standbys_death_does_not_pause_the_daemon
machine_logs_if_failed
end_tests
