#!/bin/bash
# Two Linux clients share files: guest1 with version 3, and guest2 with version 4. guest2 mounts a
# directory with each minor version at once, which makes it three clients.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/mounts.sh"
source "$(dirname "$0")/locking.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_locking_tools
test_needs_programs jq
test_needs_guests
enter_sandbox "$@"
export EXPORT=$SCRATCH/export LEASE_SECONDS=2

# These run in guest2.

mount_each_version() {
	local version
	for version in "${MINOR_VERSIONS[@]}"; do
		mkdir -p "/mnt/$version"
		mount -t nfs -o "vers=$version${1:+,$1}" "server:$EXPORT/$version" "/mnt/$version"
	done
}

# write_to DESCRIPTOR TEXT: and has it reach the server. With a lock that is lost, this fails.
write_to() {
	dd conv=fsync status=none <<<"$2" >&"$1"
}

# lock_each NAME: sets $descriptors.
lock_each() {
	local version descriptor
	descriptors=()
	for version in "${MINOR_VERSIONS[@]}"; do
		exec {descriptor}>"/mnt/$version/$1"
		flock "$descriptor"
		descriptors+=("$descriptor")
	done
}

# still_has_each NAME
still_has_each() {
	local i file
	for i in "${!MINOR_VERSIONS[@]}"; do
		file=${MINOR_VERSIONS[i]}/$1
		write_to "${descriptors[i]}" kept
		same kept "$(on_host cat "$EXPORT/$file")"
		on_host listed held 2 "$file"
	done
}

creates_in_each() {
	local version
	for version in "${MINOR_VERSIONS[@]}"; do
		echo new >"/mnt/$version/$1"
		same new "$(on_host cat "$EXPORT/$version/$1")"
	done
}

# These run on the host.

# serve MOUNT-OPTIONS [FLAG...]: starts the daemon anew, and has guest2 mount again.
serve() {
	in_guest 2 umount --all --types nfs4
	daemon_stop
	daemon_lose_live_state
	daemon_start "${daemon_flags[@]}" "${@:2}" "$EXPORT"
	eventually grace_has_ended
	in_guest 2 mount_each_version "$1"
}

# Locks

version_3_waits() {
	take 2 "$1"
	in_guest 1 is_refused "$1"
	queue_for 1 "$1"
	in_guest 2 let_go "$1"
	finish_with 1 "$1"
}

refused_locks() {
	daemon_query .nfs4.operations.lock.errors
}

more_locks_were_refused_than() {
	(($(refused_locks) > $1))
}

version_4_waits() {
	local before
	take 1 "$1"
	in_guest 2 is_refused "$1"
	before=$(refused_locks)
	in_guest 2 ask_for "$1"
	eventually more_locks_were_refused_than "$before"
	in_guest 1 let_go "$1"
	finish_with 2 "$1"
}

# A reboot of the server

# Runs in guest2.
hold_through_a_reboot() {
	lock_each reclaimed
	on_host daemon_reboot
	contains 'reclaimed them' "$(on_host daemon_log)"
	still_has_each reclaimed
	creates_in_each after-the-reboot
	on_host rival_is_refused
}

grace_has_ended() {
	[[ $(daemon_statistic grace_seconds_left) == 0 ]]
}

rival_is_refused() {
	local version
	eventually grace_has_ended
	for version in "${MINOR_VERSIONS[@]}"; do
		in_guest 1 is_refused "$version/reclaimed"
	done
}

locks_are_reclaimed() {
	take 1 4.2/of-version-3
	in_guest 2 hold_through_a_reboot
	in_guest 2 is_refused 4.2/of-version-3
	finish_with 1 4.2/of-version-3
}

# Delegations

is_delegated() {
	locks | grep -Eq "^delegated $(guest_address 2) .* $1 0-end $EXPORT/$2\$"
}

# open_until_delegated read|write FILE: in guest2. Sets $descriptor. A client of 4.0 gets none
# before the daemon has tried its way back.
open_until_delegated() {
	eventually open_with_delegation "$@"
}

open_with_delegation() {
	if [[ $1 == read ]]; then
		exec {descriptor}<"/mnt/$2"
	else
		exec {descriptor}>>"/mnt/$2"
	fi
	on_host is_delegated "$1" "$2" && return
	exec {descriptor}>&-
	return 1
}

# recalls_for FILE COMMAND...: guest1 runs the command, and guest2 gives its delegation back.
recalls_for() {
	local before
	before=$(daemon_query .nfs4.recalls)
	in_guest 1 "${@:2}"
	fails is_delegated '.*' "$1"
	same "$((before + 1)) 0" "$(daemon_query '.nfs4 | .recalls, .revocations' | xargs)"
}

overwrite() {
	echo "$2" >"/mnt/$1"
}

# These two run in guest2.

a_writer_recalls() {
	open_until_delegated read "$1"
	same old "$(<"/mnt/$1")"
	on_host recalls_for "$1" overwrite "$1" new
	same new "$(<"/mnt/$1")"
}

# Under a delegation the client keeps its locks to itself, so it must send them before the return.
a_lock_outlives_the_delegation() {
	open_until_delegated write "$1"
	flock "$descriptor"
	on_host fails listed held 2 "$1"
	on_host recalls_for "$1" is_refused "$1"
	on_host listed held 2 "$1"
	write_to "$descriptor" text
}

# A broken network

have_lapsed() {
	(($(daemon_query .nfs4.lapsed_clients) >= ${#MINOR_VERSIONS[@]}))
}

# cut_off_during COMMAND...: for three leases, and then until the command has run.
cut_off_during() {
	ip link set tap2 nomaster
	sleep $((3 * LEASE_SECONDS))
	strictly "$@"
	ip link set tap2 master lan
	return "$status"
}

take_each_over() {
	local version
	for version in "${MINOR_VERSIONS[@]}"; do
		in_guest 1 flock --nonblock "/mnt/$version/$1" true
	done
}

# These two run in guest2.

comes_back_to_its_locks() {
	lock_each slept
	on_host cut_off_during eventually have_lapsed
	still_has_each slept
	creates_in_each after-the-sleep
}

comes_back_too_late() {
	local descriptor
	lock_each lost
	on_host cut_off_during take_each_over lost
	creates_in_each after-the-loss
	for descriptor in "${descriptors[@]}"; do
		contains 'Input/output error' "$(fails write_to "$descriptor" late 2>&1)"
	done
	same "" "$(on_host cat "$EXPORT"/4.{0,1,2}/lost)"
}

make_lan
for version in "${MINOR_VERSIONS[@]}"; do
	mkdir -p "$EXPORT/$version"
	make_database "$version/db"
	echo old >"$EXPORT/$version/read"
done
daemon_flags=(--allow "$LAN" -o "rw,no_root_squash" --grace-seconds 8)
daemon_start "${daemon_flags[@]}" --delegations off "$EXPORT"
guest_start 1
guest_start 2

check "one client mounts with version 3" in_guest 1 mount_with_statd
check "another mounts with version 4, and needs no rpc.statd" in_guest 2 mount_each_version
for version in "${MINOR_VERSIONS[@]}"; do
	check "NFSv$version: version 3 waits for its lock" version_3_waits "$version/first"
	check "NFSv$version: it waits for a lock of version 3" version_4_waits "$version/second"
	check "NFSv$version: a local program shuts it out" a_local_program_shuts_out 2 "$version/db"
	check "NFSv$version: it shuts a local program out" shuts_a_local_program_out 2 "$version/db"
	check "NFSv$version: it writes one SQLite database with version 3" both_write "$version/db"
done
check "every version reclaims its locks after the server's reboot" locks_are_reclaimed

check "it mounts with nconnect=4, to get delegations" serve nconnect=4 --delegations on
for version in "${MINOR_VERSIONS[@]}"; do
	check "NFSv$version: a write of version 3 recalls a delegation" \
		in_guest 2 a_writer_recalls "$version/read"
	check "NFSv$version: a lock that was taken under a delegation outlives it" \
		in_guest 2 a_lock_outlives_the_delegation "$version/written"
done

check "it mounts with a short lease" serve "" --delegations off --lease-seconds "$LEASE_SECONDS"
check "cut off for three leases, it keeps its locks and can create files" \
	in_guest 2 comes_back_to_its_locks
check "if others have taken its locks meanwhile, it is told, and can create files" \
	in_guest 2 comes_back_too_late
daemon_log_if_failed
end_tests
