#!/bin/bash
# The Linux client works on through each kind of failover, with Ceph and the shipped keepalived
# configuration. It prints each version's longest stall.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/machines.sh"
source "$(dirname "$0")/calls.sh"
source "$(dirname "$0")/../support/shell/guest.sh"
source "$(dirname "$0")/../interop/locking.sh"

skip_if_sanitized "the emulated Linux client would take too long"
test_needs_machines
test_needs_locking_tools
test_needs_programs keepalived perl strace
test_needs_guests
enter_sandbox "$@"

export VERSIONS='3 4.2'

# These run in the guest.

mount_both() {
	local version
	start_statd
	for version in $VERSIONS; do
		mkdir "/mnt/$version"
		mount -t nfs -o "vers=$version" "$SERVICE:$EXPORT/$version" "/mnt/$version"
		ask_for "$version/held"
		await "$version/held"
	done
}

# Both writers go on until they are told to stop, and note the time of each step.
# shellcheck disable=SC2094 # sync reads nothing
copy() {
	while [[ ! -e /tmp/stop ]]; do
		cat "$SCRATCH/piece"
		echo "$EPOCHREALTIME" >>"/tmp/copied-$1"
		sync --data "/mnt/$1/copy"
		sleep 0.2
	done >"/mnt/$1/copy"
}

# It truncates its journal. A REMOVE of that could run twice after a failure, which SQLite reports.
# shellcheck disable=SC2094 # these are the two ends of a FIFO
write_rows() {
	local ask answer
	rm -f "/tmp/sql-$1"
	mkfifo "/tmp/sql-$1"
	exec {answer}< <(sqlite3 -bail "/mnt/$1/db" <"/tmp/sql-$1") {ask}>"/tmp/sql-$1"
	echo 'pragma journal_mode = truncate;' >&"$ask"
	read -r <&"$answer"
	while [[ ! -e /tmp/stop ]]; do
		echo "begin exclusive; update total set rows = rows + 1;
			insert into rows select 0, rows, randomblob(3000) from total; commit; select 1;" >&"$ask"
		read -r <&"$answer"
		echo "$EPOCHREALTIME" >>"/tmp/committed-$1"
		sleep 0.1
	done
}

has_steps() {
	[[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}

await_progress() {
	local notes
	for notes in /tmp/{copied,committed}-{3,4.2}; do
		touch "$notes"
		eventually has_steps "$notes" $(($(wc -l <"$notes") + 3))
	done
}

start_writers() {
	local version writer
	rm -f /tmp/{stop,copied-*,committed-*,ended-*}
	for version in $VERSIONS; do
		sqlite3 "/mnt/$version/db" 'delete from rows; update total set rows = 0'
		for writer in copy write_rows; do
			{ strictly "$writer" "$version"; echo "$status" >"/tmp/ended-$writer-$version"; } &>>"$SCRATCH/writers.log" &
		done
	done
	await_progress
}

stop_writers() {
	local ended
	await_progress
	touch /tmp/stop
	for ended in /tmp/ended-{copy,write_rows}-{3,4.2}; do
		eventually test -s "$ended"
		same 0 "$(<"$ended")"
	done
	cp /tmp/{copied,committed}-* "$SCRATCH"
}

# It is large enough for the client to send unstable WRITEs, and then a COMMIT.
start_saving() {
	local version
	for version in $VERSIONS; do
		{
			strictly dd if="$SCRATCH/large" of="/mnt/$version/saved" bs=3M conv=fsync,notrunc status=none
			echo "$status" >"/tmp/saved-$version"
		} &>>"$SCRATCH/writers.log" &
	done
}

await_saving() {
	local version
	for version in $VERSIONS; do
		eventually test -s "/tmp/saved-$version"
		same 0 "$(<"/tmp/saved-$version")"
	done
}

# These run on the host.

start_keepalived() {
	local other=one
	[[ $1 != one ]] || other=two
	sed -e "s|/usr/sbin/shardnfsctl|/run/shardnfsctl --state-dir $STATE|" -e "s/192.0.2.10/$SERVICE/" \
		-e "s/192.0.2.11/$(address_of "$1")/; s/192.0.2.12/$(address_of "$other")/" \
		"${0%/*}/../../tools/packaging/keepalived.conf" >"$SCRATCH/$1/keepalived.conf"
	on "$1" cp "$SHARDNFS_BUILD/shardnfsctl" /run
	on "$1" keepalived --dont-fork --log-console --no-syslog --vrrp --use-file "$SCRATCH/$1/keepalived.conf" \
		</dev/null &>>"$SCRATCH/$1/keepalived.log" &
}

has_address() {
	[[ $(on "$1" ip -brief address show eth0) == *" $SERVICE/"* ]]
}

lacks_address() {
	! has_address "$1"
}

only_the_active_one_has_the_address() {
	start_keepalived one
	start_keepalived two
	eventually grep -q 'shardnfs_is_active) failed' "$SCRATCH/one/keepalived.log"
	lacks_address one
	serve_on one
	stand_by_on two
	eventually has_address one
	lacks_address two
	fails grep -E 'Line [0-9]+' "$SCRATCH/one/keepalived.log"
}

# The daemon is killed in its fsync, and the zeros stand for what its machine had not written back.
uncommitted_writes_are_sent_again() {
	local version files=()
	head -c 3M /dev/urandom >"$SCRATCH/large"
	for version in $VERSIONS; do
		truncate --size 3M "$EXPORT/$version/saved"
		files+=(--trace-path "$EXPORT/$version/saved")
	done
	strace --follow-forks --attach "$(<"$SCRATCH/one/pid")" --decode-fds "${files[@]}" --trace fsync \
		--inject fsync:delay_enter=300s &>"$SCRATCH/trace" &
	eventually grep -q attached "$SCRATCH/trace"
	in_guest 1 start_saving
	for version in $VERSIONS; do
		eventually grep -q "fsync(.*/$version/saved" "$SCRATCH/trace"
		dd if=/dev/zero of="$EXPORT/$version/saved" bs=3M count=1 oflag=direct conv=notrunc,fsync status=none
	done
	kill -s KILL "$(<"$SCRATCH/one/pid")" $!
	in_guest 1 await_saving
	for version in $VERSIONS; do
		dd if="$EXPORT/$version/saved" iflag=direct bs=1M status=none | cmp - "$SCRATCH/large"
	done
	stand_by_on one
	eventually grep -q 'the grace period for locks is over' "$SCRATCH/two/log"
	hand_over two
	eventually has_address one
}

longest_gap() {
	awk 'NR > 1 && $1 - last > most { most = $1 - last } { last = $1 } END { printf "%.1f", most }' "$1"
}

# Through ceph-fuse, the page cache can keep what another machine has overwritten.
is_intact() {
	local pieces rows name
	for name in copy db; do
		dd if="$EXPORT/$1/$name" of="$SCRATCH/$name" iflag=direct bs=1M status=none
	done
	pieces=$(wc -l <"$SCRATCH/copied-$1") rows=$(wc -l <"$SCRATCH/committed-$1")
	cmp "$SCRATCH/copy" <(for ((; pieces > 0; pieces--)); do cat "$SCRATCH/piece"; done)
	same "ok $rows $rows" "$(sqlite3 "$SCRATCH/db" 'pragma integrity_check; select rows from total;
		select count(distinct number) from rows' | xargs)"
	is_locked "$EXPORT/$1/held"
}

# works_through COMMAND...
works_through() {
	local version
	in_guest 1 start_writers
	"$@"
	in_guest 1 stop_writers
	for version in $VERSIONS; do
		is_intact "$version"
		echo "# NFSv$version: the copy stalled for $(longest_gap "$SCRATCH/copied-$version") s," \
			"and SQLite for $(longest_gap "$SCRATCH/committed-$version") s"
	done >"$SCRATCH/stalls"
}

# check_through DESCRIPTION COMMAND...
check_through() {
	: >"$SCRATCH/stalls"
	check "a copy and SQLite finish intact through $1" works_through "${@:2}"
	cat "$SCRATCH/stalls"
}

a_handover() {
	hand_over one
	eventually has_address two
	lacks_address one
	same '' "$(log_of two | grep -i reclaim || true)"
}

a_kill() {
	DAEMON=two daemon_kill
	eventually has_address one
	stand_by_on two
}

a_short_partition() {
	cut_off one
	eventually lacks_address one
	connect_again one
	eventually has_address one
	role_is two '.role == "standby"'
}

a_long_partition() {
	cut_off one
	eventually has_address two
	connect_again one
	ends_after_eviction one
	lacks_address one
	stand_by_on one
}

a_machines_death() {
	machine_kill two
	eventually has_address one
}

cluster_start
machine_start one
machine_start two
head -c 100000 /dev/urandom >"$SCRATCH/piece"
for version in $VERSIONS; do
	mkdir "$EXPORT/$version"
	make_database "$version/db"
done
guest_start 1

check "only the active daemon's machine has the address" only_the_active_one_has_the_address
check "the client mounts it, and takes a lock with each version" in_guest 1 mount_both
check_through "a handover" a_handover
check_through "a kill of the daemon" a_kill
check "the client sends its uncommitted writes again" uncommitted_writes_are_sent_again
check_through "a partition that heals before Ceph's timeout" a_short_partition
check_through "a partition that heals after it" a_long_partition
check_through "a machine's death" a_machines_death
((tests_failed == 0)) || sed 's/^/# /' "$SCRATCH/writers.log"
machine_logs_if_failed
end_tests
