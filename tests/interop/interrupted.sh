# shellcheck shell=bash
# A guest copies under a lock, renames and removes, with each version at once, while the daemon is
# restarted and killed. The script defines "worker COMMAND...", which runs a command as some user.

# shellcheck source=tests/interop/locking.sh
source "$(dirname "${BASH_SOURCE[0]}")/locking.sh"
# shellcheck source=tests/interop/workloads.sh
source "$(dirname "${BASH_SOURCE[0]}")/workloads.sh"

JOBS=(copying renaming removing)

# These run on the host.

prepare_jobs() {
	local version
	for version in "${VERSIONS[@]}"; do
		rm -rf "${EXPORT:?}/$version"
		install -d -m 777 "$EXPORT/$version"/{,names,litter}
		install -m 666 /dev/null "$EXPORT/$version/names/0"
		install -m 666 /dev/null "$EXPORT/$version/copy"
	done
}

connections() {
	ss --no-header --tcp --numeric "$@" sport = 2049 dst "$(guest_address 1)"
}

# Each version's connection has sent a reply for the third time, so every job is waiting by now.
replies_are_stuck() {
	(($(connections --options | grep -Ec 'timer:\(on,.*,([2-9]|1[0-9])\)') >= ${#VERSIONS[@]}))
}

connections_are_gone() {
	[[ ! $(connections state fin-wait-1) ]]
}

# The client has to repeat calls that have run, since their replies go to a wrong hardware address
# until the kernel has given up on the dead daemon's sockets.
crash_and_lose_replies() {
	echo 1 >/proc/sys/net/ipv4/tcp_orphan_retries
	ip neighbour replace "$(guest_address 1)" lladdr 02:00:00:00:00:ff dev lan
	eventually replies_are_stuck
	daemon_kill
	daemon_start_again
	eventually connections_are_gone
	ip neighbour delete "$(guest_address 1)" dev lan
}

locks_are_held() {
	local version
	for version in "${VERSIONS[@]}"; do
		listed held 1 "$version/copy"
	done
	same 0 "$(daemon_statistic grace_seconds_left)"
}

# results_are VERSION BLOCKS LAST-NAME
results_are() {
	seq --format %16383.0f "$2" | cmp - "$EXPORT/$1/copy"
	same "$3" "$(ls -A "$EXPORT/$1/names")"
	same "" "$(ls -A "$EXPORT/$1/litter")"
}

# These run in the guest.

# churn KIND VERSION
churn() {
	worker env -C "/mnt/$2/$2" /tmp/churner "$1" "$STOP"
}

copying() {
	churn copy "$1"
}

renaming() {
	churn rename "$1"
}

removing() {
	churn remove "$1"
}

# The refused call recalls any delegation, under which the client would keep the lock to itself.
locks_hold() {
	local version
	for version in "${VERSIONS[@]}"; do
		is_refused "$(other_than "$version")/$version/copy"
	done
	on_host locks_are_held
}

# work_goes_on MOUNT-OPTIONS...: one word for each version. It needs start_statd.
work_goes_on() {
	local version
	unmount
	on_host prepare_jobs
	rm -rf /tmp/jobs "$STOP"*
	cp "$SHARDNFS_BUILD/tests/interop/churner" /tmp # the worker may have no way to the build
	for version in "${VERSIONS[@]}"; do
		mkdir -p "/mnt/$version"
		mount -t nfs -o "vers=$version,$1" "server:$EXPORT" "/mnt/$version"
		shift
	done
	start_jobs
	await_progress
	locks_hold
	on_host daemon_control restart
	await_progress
	on_host crash_and_lose_replies
	await_progress
	on_host daemon_query '.drc.hits > 0'
	locks_hold
	stop_work
	for version in "${VERSIONS[@]}"; do
		result_of "$version" removing
		on_host results_are "$version" "$(result_of "$version" copying)" \
			"$(result_of "$version" renaming)"
		umount "/mnt/$version"
	done
}

# a_reboot_is_survived MOUNT-OPTIONS: under version 4, where the client has to reclaim its lock.
a_reboot_is_survived() {
	local file
	mount_afresh "server:$EXPORT" "$1"
	exec {file}>/mnt/reclaimed
	flock "$file"
	on_host daemon_reboot
	dd conv=fsync status=none <<<kept >&"$file"
	same kept "$(<"$EXPORT/reclaimed")"
	on_host listed held 1 reclaimed
}
