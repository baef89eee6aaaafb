#!/bin/bash
# A Linux client works with three versions at once, while the daemon is killed and restarted.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/guest.sh"
source "$(dirname "$0")/locking.sh"
source "$(dirname "$0")/workloads.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_locking_tools
test_needs_programs cc jq make
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export ROUNDS=4 TRACING=/sys/kernel/tracing
# The kernel's steps in a recovery. nlmclnt_recovery is what an SM_NOTIFY leads to.
export RECOVERY=(nfs4_setclientid nfs4_exchange_id nfs4_create_session nfs4_open_reclaim
	nfs4_state_lock_reclaim nlmclnt_recovery)

# These run on the host.

# Each start begins a new log.
keep_log() {
	daemon_log >>"$SCRATCH/earlier-logs"
}

# crash [COMMAND...]: the command runs while there is no daemon.
crash() {
	daemon_kill
	keep_log
	"$@"
	daemon_start_again
}

restart() {
	daemon_control restart
}

# Unlike a crash, a restart leaves a local program no moment in which to get a lock.
restart_beside_a_local_rival() {
	local restarter version
	restart &
	restarter=$!
	while [[ -e /proc/$restarter ]]; do
		for version in "${VERSIONS[@]}"; do
			contains 'database is locked' \
				"$(sqlite3 "$EXPORT/$version/held" 'select 1 from rows' 2>&1 || true)"
		done
	done
	wait "$restarter"
}

has_lost_nothing() {
	same "0 0 0" "$(daemon_statistic grace_seconds_left) $(daemon_query \
		'.recovery | .lost_locks, .conflicts' | xargs)"
}

the_log_tells_of_no_reclaim() {
	keep_log
	same $((1 + 2 * ROUNDS)) "$(grep -c 'ready on port' "$SCRATCH/earlier-logs")"
	fails grep -E 'reclaim|grace|lost|error:' "$SCRATCH/earlier-logs"
}

# The rest run in the guest, unless they say otherwise.

mount_each_version() {
	local version
	start_statd
	for version in "${VERSIONS[@]}"; do
		mkdir "/mnt/$version"
		mount -t nfs -o "vers=$version" "server:$EXPORT" "/mnt/$version"
	done
}

trace_recovery() {
	local event
	mount -t tracefs tracefs "$TRACING"
	printf 'p:%s %s\n' nlmclnt_recovery{,} nlmclnt_grant{,} >"$TRACING/kprobe_events"
	for event in "${RECOVERY[@]}" nlmclnt_grant; do
		echo "$event" >>"$TRACING/set_event"
	done
}

recovery_steps() {
	local step trace
	trace=$(<"$TRACING/trace")
	for step in "${RECOVERY[@]}"; do
		[[ $trace != *" $step: "* ]] || echo "$step"
	done
}

has_not_recovered() {
	same "" "$(recovery_steps)"
}

# Work

# measure LABEL COMMAND...: runs the command on the host, and notes the jobs' slowest steps.
measure() {
	local notes lines
	local -A before
	for notes in /tmp/jobs/*-{renames,transactions}; do
		mapfile lines <"$notes"
		before[$notes]=${#lines[@]}
	done
	on_host "${@:2}"
	await_progress
	on_host has_lost_nothing
	for notes in "${!before[@]}"; do
		awk -v from="${before[$notes]}" -v label="$1, NFSv${notes##*/}" \
			'NR > from && $2 > most { most = $2 } END { print label ":" most + 0 }' \
			"$notes" >>"$SCRATCH/stalls"
	done
}

work_through_restarts() {
	local round
	start_work
	await_progress
	measure "left alone" true
	for ((round = 0; round < ROUNDS; round++)); do
		measure "kill -9" crash
		measure restart restart_beside_a_local_rival
	done
}

# Runs on the host.
report_stalls() {
	awk -F : '{ all[$1] = all[$1] " " $2 }
		END { for (each in all) print "# " each ": the slowest took" all[each] " ms" }' \
		"$SCRATCH/stalls" | sort
}

the_program_is_right() {
	local number
	number=$(result_of "$1" builds)
	cp "$EXPORT/$1/sources/main" /tmp/main # the daemon may still have it open for writing
	same "$number $((2 * number))" "$(/tmp/main)"
}

the_databases_are_whole() {
	local rows database
	rows=$(result_of "$1" transactions)
	for database in held free; do
		same $'ok\n'"$rows|$rows|$rows" "$(on_host sqlite3 "$EXPORT/$1/$database" \
			'pragma integrity_check; select count(*), count(distinct number), max(number) from rows')"
	done
	same refused "$(result_of "$1" rival)"
}

the_last_name_is_left() {
	local name
	name=$(result_of "$1" renames)
	same "$name" "$(on_host ls -A "$EXPORT/$1/names")"
}

# Single files

# write_to DESCRIPTOR TEXT: and has it reach the server. With a lock that is lost, this fails.
write_to() {
	dd conv=fsync status=none <<<"$2" >&"$1"
}

# lock_with VERSION FILE: sets ${locked[FILE]}. The refused call recalls any delegation, under which
# the client would keep the lock to itself.
lock_with() {
	local descriptor
	exec {descriptor}>"/mnt/$1/$2"
	flock "$descriptor"
	is_refused "$(other_than "$1")/$2"
	locked[$2]=$descriptor
}

# They are removed on the server, since the client would only rename them. Version 3 has no opens.
removed_files_stay_usable() {
	local version writer reader
	local -A writers readers
	for version in 4.0 4.2; do
		exec {writer}>"/mnt/$version/removed$version"
		exec {reader}<"/mnt/$version/removed$version"
		writers[$version]=$writer readers[$version]=$reader
		write_to "$writer" before
		on_host rm "$EXPORT/removed$version"
	done
	on_host restart
	for version in 4.0 4.2; do
		write_to "${writers[$version]}" after
		same $'before\nafter' "$(dd iflag=direct status=none <&"${readers[$version]}")"
	done
}

lock_calls_of() {
	awk -v point="/mnt/$1" '$1 == "device" { ours = $5 == point } ours && $1 == "LOCK:" { print $2 }' \
		/proc/self/mountstats
}

more_lock_calls_than() {
	(($(lock_calls_of "$1") > $2))
}

# wait_for_lock VERSION FILE: returns once the server has turned the request down for now.
wait_for_lock() {
	local before
	before=$(lock_calls_of "$1")
	ask_for "$1/$2"
	if [[ $1 == 3 ]]; then
		on_host eventually listed waiting 1 "$2"
	else
		eventually more_lock_calls_than "$1" "$before"
	fi
}

# Version 3 would ask again in the end, so the trace has to show that it was called back.
blocked_locks_are_granted() {
	local version
	local -A locked
	for version in "${VERSIONS[@]}"; do
		lock_with "$(other_than "$version")" "wanted$version"
		wait_for_lock "$version" "wanted$version"
	done
	on_host restart
	for version in "${VERSIONS[@]}"; do
		fails test -e "$(holder_of "$version/wanted$version")"
		flock --unlock "${locked[wanted$version]}"
	done
	for version in "${VERSIONS[@]}"; do
		await "$version/wanted$version"
		let_go "$version/wanted$version"
	done
	contains ' nlmclnt_grant: ' "$(<"$TRACING/trace")"
}

# These two run on the host.

lock_locally() {
	coproc sqlite3 -bail "$EXPORT/taken4.0"
	ask "attach '$EXPORT/taken4.2' as other; begin exclusive; select 'locked';"
}

lose_locks_in_the_gap() {
	crash lock_locally
	echo .quit >&"${COPROC[1]}"
	same 2 "$(daemon_query .recovery.lost_locks)"
	same 2 "$(daemon_log | grep -c 'has lost its locks on')"
}

a_lost_lock_gives_an_error() {
	local version
	local -A locked
	for version in 4.0 4.2; do
		lock_with "$version" "taken$version"
		lock_with "$version" "spared$version"
	done
	on_host lose_locks_in_the_gap
	for version in 4.0 4.2; do
		contains 'Input/output error' "$(fails write_to "${locked[taken$version]}" late 2>&1)"
		same 0 "$(on_host stat -c %s "$EXPORT/taken$version")"
		write_to "${locked[spared$version]}" kept
		on_host listed held 1 "spared$version"
	done
}

has_taken_every_step() {
	[[ $(recovery_steps) == "$(printf '%s\n' "${RECOVERY[@]}")" ]]
}

# This shows that the trace and the log would have told of a reclaim.
a_reboot_makes_it_reclaim() {
	local version
	local -A locked
	for version in "${VERSIONS[@]}"; do
		lock_with "$version" "reclaimed$version"
	done
	: >"$TRACING/trace"
	on_host daemon_reboot
	contains reclaim "$(on_host daemon_log)"
	for version in "${VERSIONS[@]}"; do
		write_to "${locked[reclaimed$version]}" kept
		on_host eventually listed held 1 "reclaimed$version"
	done
	eventually has_taken_every_step
}

make_lan
mkdir "$EXPORT"
mount -t tmpfs tmpfs "$EXPORT" # where the time goes to calls, and not to waiting for a disk
for version in "${VERSIONS[@]}"; do
	prepare_work "$version"
done
touch "$SCRATCH/stalls"
daemon_start --allow "$LAN" -o rw,no_root_squash --grace-seconds 8 "$EXPORT"
guest_start 1

check "the client mounts with three versions" in_guest 1 mount_each_version
check "its kernel traces any recovery" in_guest 1 trace_recovery
check "it works through $ROUNDS kills and $ROUNDS restarts" in_guest 1 work_through_restarts
report_stalls
check "the work comes to an end" in_guest 1 stop_work
for version in "${VERSIONS[@]}"; do
	check "NFSv$version: every build is right" in_guest 1 the_program_is_right "$version"
	check "NFSv$version: SQLite has every row, and its rival never got the lock" \
		in_guest 1 the_databases_are_whole "$version"
	check "NFSv$version: every rename ran once" in_guest 1 the_last_name_is_left "$version"
done
check "the daemon's log tells of no reclaim" the_log_tells_of_no_reclaim
check "removed open files stay usable through a restart" in_guest 1 removed_files_stay_usable
check "locks that were waited for before a restart are granted after it" \
	in_guest 1 blocked_locks_are_granted
check "the client got no notice, made no new id or session, and reclaimed nothing" \
	in_guest 1 has_not_recovered
check "a lock that a local program took in the gap gives an I/O error, and others are kept" \
	in_guest 1 a_lost_lock_gives_an_error
check "after the server's reboot, the client takes each of those steps" \
	in_guest 1 a_reboot_makes_it_reclaim
daemon_log_if_failed
end_tests
