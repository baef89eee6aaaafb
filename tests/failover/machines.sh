# shellcheck shell=bash
# Server machines that share a CephFS. Each has its own network namespace, name, /run, boot id and
# clock, and its own ceph-fuse mount at $CEPHFS. This script has one there too.
#
#   cluster_start; machine_start one
#   serve_on one; on one COMMAND...; control one COMMAND...

# shellcheck source-path=SCRIPTDIR
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell/daemon.sh"
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell/ceph.sh"

export CEPHFS=/mnt/cephfs
export EXPORT=$CEPHFS/export STATE=$CEPHFS/state SERVICE=${LAN%.*}.110

test_needs_machines() {
	test_needs_ceph
	test_needs_programs getfattr jq nsenter
}

# A ceph-fuse that is killed or evicted while pages are dirty can leave processes that nothing ends.
unmount_by_force=(umount --all --types fuse.ceph-fuse --force --lazy --no-canonicalize --internal-only)

unmount_everywhere() {
	local name
	for name in one two; do
		[[ ! -e $SCRATCH/$name/machine ]] || on "$name" "${unmount_by_force[@]}" || true
	done
	"${unmount_by_force[@]}" || true
}

cluster_start() {
	trap unmount_everywhere EXIT
	make_lan
	ceph_start
	mount -t tmpfs -o mode=755 tmpfs /mnt
	ceph_mount "$CEPHFS"
	mkdir "$EXPORT"
	echo "$EXPORT $LAN(rw,no_root_squash,insecure)" >"$SCRATCH/exports"
	printf '%s\n' 'standby = yes' "state-dir = $STATE" "exports = $SCRATCH/exports" \
		'metrics = 127.0.0.1:9000' >"$SCRATCH/shardnfs.conf"
}

address_of() {
	case $1 in
	one) echo "${LAN%.*}.101" ;;
	two) echo "${LAN%.*}.102" ;;
	esac
}

# on MACHINE COMMAND...
on() {
	nsenter --target "$(<"$SCRATCH/$1/machine")" --net --mount --uts --time "${@:2}"
}

has_booted() {
	[[ $(<"/proc/$1/comm") == sleep ]]
}

# The second machine's clock is days ahead of the first's.
machine_start() {
	local name=$1 uptime=0 pid
	[[ $name != two ]] || uptime=500000
	mkdir -p "$SCRATCH/$name"
	unshare --net --mount --uts --time --boottime "$uptime" sleep infinity </dev/null &>/dev/null &
	pid=$!
	echo "$pid" >"$SCRATCH/$name/machine"
	eventually has_booted "$pid"
	ip link add "$name" master lan up type veth peer name eth0 netns "$pid"
	cat /proc/sys/kernel/random/uuid >"$SCRATCH/$name/boot-id"
	on "$name" bash -e -c "
		hostname $name
		mount --bind '$SCRATCH/$name/boot-id' /proc/sys/kernel/random/boot_id
		mount -t tmpfs -o mode=755 tmpfs /run
		mount -t tmpfs -o mode=755 tmpfs /var/lib
		umount $CEPHFS
		ip link set lo up
		ip link set eth0 up
		ip address add $(address_of "$name")/${LAN#*/} dev eth0
		ceph-fuse $CEPHFS" </dev/null &>>"$SCRATCH/$name/ceph-fuse.log"
}

# signal_machine MACHINE SIGNAL: to every process there.
signal_machine() {
	local network process
	network=$(readlink "/proc/$(<"$SCRATCH/$1/machine")/ns/net")
	for process in /proc/[0-9]*; do
		[[ $(readlink "$process/ns/net") != "$network" ]] || kill -s "$2" "${process#/proc/}" || true
	done
}

# As a power cut would. It can be started again.
machine_kill() {
	ip link delete "$1"
	signal_machine "$1" STOP
	on "$1" "${unmount_by_force[@]}"
	signal_machine "$1" KILL
	rm "$SCRATCH/$1/machine"
}

# ceph-fuse does not recover from an eviction.
mount_again() {
	on "$1" "${unmount_by_force[@]}"
	on "$1" ceph-fuse "$CEPHFS" </dev/null &>>"$SCRATCH/$1/ceph-fuse.log"
}

# It may be left waiting for its dirty pages until the mount has gone.
ends_after_eviction() {
	eventually grep -q 'the state directory .* is lost' "$SCRATCH/$1/log"
	mount_again "$1"
	ends_with "$1" 1
}

cut_off() {
	ip link set "$1" nomaster
}

connect_again() {
	ip link set "$1" master lan
}

client_id_command=(getfattr --absolute-names --only-values --name ceph.client_id "$CEPHFS")

client_id_of() {
	on "$1" "${client_id_command[@]}"
}

# launch_on MACHINE [FLAG...]: does not wait. DAEMON=MACHINE then works with daemon.sh.
launch_on() {
	local directory=$SCRATCH/$1
	rm -f "$directory"/{pid,status}
	: >"$directory/log"
	# shellcheck disable=SC2016 # these are the inner shell's
	on "$1" bash -c '"$@" &>>"$0/log" & echo $! >"$0/pid"; wait $!; echo $? >"$0/status"' "$directory" \
		"$SHARDNFS_BUILD/shardnfsd" --config "$SCRATCH/shardnfs.conf" "${@:2}" </dev/null &>/dev/null 7>&- &
}

control() {
	on "$1" "$SHARDNFS_BUILD/shardnfsctl" --state-dir "$STATE" "${@:2}"
}

log_of() {
	DAEMON=$1 daemon_log
}

# role_is MACHINE JQ-CONDITION
role_is() {
	local answer
	answer=$(control "$1" role --json 2>/dev/null) && jq --exit-status "$2" <<<"$answer" >/dev/null
}

has_role_or_has_ended() {
	[[ -s $SCRATCH/$1/status ]] || role_is "$1" ".role == \"$2\""
}

await_role() {
	eventually has_role_or_has_ended "$@"
	[[ ! -s $SCRATCH/$1/status ]] || { log_of "$1" >&2; return 1; }
}

serve_on() {
	launch_on "$@"
	await_role "$1" active
}

# stand_by_on MACHINE: returns once it sees the active daemon.
stand_by_on() {
	launch_on "$@"
	eventually role_is "$1" '.role == "standby" and .peer'
}

# hand_over FROM
hand_over() {
	eventually role_is "$1" .peer
	control "$1" handover
}

# ends_with MACHINE STATUS
ends_with() {
	eventually test -s "$SCRATCH/$1/status"
	same "$2" "$(<"$SCRATCH/$1/status")"
}

machine_logs_if_failed() {
	local name
	((tests_failed > 0)) || return 0
	for name in one two; do
		echo "# the daemon on $name"
		DAEMON=$name daemon_log_if_failed
	done
}
