#!/bin/bash
# Builds the container image, runs it with Podman's default capabilities behind a published port,
# and replaces the container under a Linux client that has it mounted.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/guest.sh"
source "$(dirname "$0")/podman.sh"

test_needs_programs debootstrap flock iptables ktutil podman runc
test_needs_guests

# The build needs the apt mirror, which the sandbox cannot reach. The image goes in as descriptor 9.
if ! in_sandbox; then
	image=$(mktemp "${TMPDIR:-/var/tmp}/shardnfs-XXXXXX")
	if ! said=$("$(dirname "$0")/build-image" "$image" 2>&1); then
		rm "$image"
		printf '1..1\nnot ok 1 - the image builds\n'
		tail -n 50 <<<"$said" | sed 's/^/# /'
		exit 1
	fi
	exec 9<"$image"
	rm "$image"
fi
enter_sandbox "$@"
export EXPORT=$SCRATCH/export STATE=$SCRATCH/state TRACING=/sys/kernel/tracing

# These run on the host.

is_ready_or_gone() {
	[[ $(podman logs nfs 2>&1) == *'ready on port 2049'* ]] ||
		[[ $(podman inspect --format '{{.State.Running}}' nfs) == false ]]
}

# run_with PODMAN-FLAG...
run_with() {
	podman run --detach --name nfs --publish 2049:2049 "${podman_limits[@]}" \
		--volume "$EXPORT:/srv/nfs" "$@" \
		shardnfs --allow "$LAN" -o rw,no_root_squash --nfs-versions 4 /srv/nfs
	eventually is_ready_or_gone
	contains 'ready on port' "$(container_log)"
}

run() {
	run_with --volume "$STATE:/var/lib/shardnfs"
}

container_log() {
	podman logs nfs 2>&1
}

control() {
	podman exec nfs shardnfsctl "$@"
}

stop() {
	podman stop nfs
	same 0 "$(podman inspect --format '{{.State.ExitCode}}' nfs)"
	podman rm nfs
}

crash() {
	podman kill nfs
	podman rm --force nfs
}

# replace_after COMMAND
replace_after() {
	"$1"
	run
	fails grep -E 'reclaim|grace|lost|error:' <<<"$(container_log)"
}

has_no_build_tools() {
	local files
	files=$(podman run --rm --network none "${podman_limits[@]}" --entrypoint find shardnfs / -xdev)
	contains '/shardnfsd$' "$files"
	fails grep -E '^/src|/bin/(gcc|make|autoreconf)$' <<<"$files"
}

# warns PLACE PODMAN-FLAG...
warns() {
	run_with "${@:2}"
	contains "warning: the state directory /var/lib/shardnfs is $1, so" "$(container_log)"
	stop
}

# CAP_DAC_READ_SEARCH is bit 2, and CAP_SYS_ADMIN bit 21.
starts_without_privilege() {
	local status
	run
	status=$(podman exec nfs cat /proc/self/status)
	(((16#$(sed -n 's/^CapBnd:\t//p' <<<"$status") & (1 << 2 | 1 << 21)) == 0))
	contains $'^Seccomp:\t2' "$status"
	fails grep -E 'warning:|error:' <<<"$(container_log)"
	contains 'mount with: mount -t nfs HOST:/srv/nfs /mnt' "$(container_log)"
}

the_health_check_tells() {
	podman healthcheck run nfs
	podman kill --signal STOP nfs
	strictly fails podman healthcheck run nfs
	podman kill --signal CONT nfs
	same 0 "$status"
	contains 'unhealthy: the daemon gave no answer' "$(podman inspect nfs)"
}

# In the host's kernel too, where it shuts out the host's programs.
is_locked() {
	grep -q "OFDLCK .* WRITE .*:$(stat -c %i "$EXPORT/$1") 0 EOF" /proc/locks &&
		contains "^held $(guest_address 1) .* write 0-end /srv/nfs/$1\$" "$(control locks)"
}

runs_as_a_user() {
	install -d -o 1000 -g 1000 "$SCRATCH/users-state"
	run_with --user 1000:1000 --volume "$SCRATCH/users-state:/var/lib/shardnfs"
	podman healthcheck run nfs
	test -s "$SCRATCH/users-state/handle-key"
	stop
}

# As docs/containers.md has it. libnfsidmap loads its methods only when a user first calls.
offers_tls_and_kerberos() {
	mkdir "$SCRATCH"/{keys,secure-state}
	printf '%s\n' 'addent -password -p nfs/server@EXAMPLE.ORG -k 1 -e aes256-cts' secret \
		"wkt $SCRATCH/keys/nfs.keytab" | ktutil
	echo 'keytab = /keys/nfs.keytab' >"$SCRATCH/keys/settings"
	run_with --volume "$SCRATCH/secure-state:/var/lib/shardnfs" --volume "$SCRATCH/keys:/keys:ro" \
		--volume "$SCRATCH/keys/settings:/etc/shardnfs.conf:ro"
	contains 'Kerberos is offered with nfs/server@EXAMPLE.ORG' "$(container_log)"
	podman exec nfs sh -c 'ls /usr/lib/*/libnfsidmap/nsswitch.so'
	control tls init "$SERVER"
	contains "TLS is offered .*$SERVER" "$(container_log)"
	contains "xprtsec=mtls $SERVER:" "$(control tls issue laptop)"
	podman cp nfs:/var/lib/shardnfs/tls/clients/laptop "$SCRATCH"
	same 600 "$(stat -c %a "$SCRATCH/laptop/client-key.pem")"
	stop
}

# These run in the guest.

mounts_and_acts_as_each_user() {
	mount -t nfs -o vers=4.2 server:/srv/nfs /mnt
	install -d -o 1001 -m 700 /mnt/private
	setpriv --reuid 1001 --regid 1002 --clear-groups touch /mnt/private/file
	same 1001:1002 "$(on_host stat -c %u:%g "$EXPORT/private/file")"
	contains 'Permission denied' \
		"$(fails setpriv --reuid 1003 --regid 1003 --clear-groups ls /mnt/private 2>&1)"
}

trace_recovery() {
	mount -t tracefs tracefs "$TRACING"
	printf '%s\n' nfs4_{exchange_id,create_session,open_reclaim,state_lock_reclaim} \
		>"$TRACING/set_event"
}

# write_to DESCRIPTOR TEXT: and has it reach the server. With a lock that is lost, this fails.
write_to() {
	dd conv=fsync status=none <<<"$2" >&"$1"
}

keep_counting() {
	local count=0
	until [[ -e /tmp/enough ]]; do
		write_to 1 $((++count))
	done
	echo "$count" >/tmp/counted
}

# goes_on NAME COMMAND...: the command runs on the host, while a program writes.
goes_on() {
	local name=$1 locked counter
	rm -f /tmp/enough
	mkdir -p "/mnt/$name/deep"
	exec {locked}>"/mnt/$name/deep/locked"
	flock "$locked"
	write_to "$locked" before
	# This recalls any delegation, under which the client would keep the lock to itself.
	on_host touch "$EXPORT/$name/deep/locked"
	on_host eventually is_locked "$name/deep/locked"
	keep_counting >"/mnt/$name/count" &
	counter=$!
	on_host eventually test -s "$EXPORT/$name/count"

	on_host "${@:2}"

	write_to "$locked" after
	on_host eventually is_locked "$name/deep/locked"
	same $'before\nafter' "$(on_host cat "$EXPORT/$name/deep/locked")"
	touch /tmp/enough
	wait "$counter"
	same "$(seq "$(</tmp/counted)")" "$(on_host cat "$EXPORT/$name/count")"
}

has_not_recovered() {
	same "" "$(sed '/^#/d' "$TRACING/trace")"
}

# This also shows that the trace would have told of a recovery.
reclaims_after_a_reboot() {
	goes_on rebooted as_after_a_reboot
	contains ' nfs4_open_reclaim: ' "$(<"$TRACING/trace")"
}

a_new_state_directory_makes_it_stale() {
	cd /mnt/private
	on_host stop
	on_host run_with
	contains 'Stale file handle' "$(fails touch new 2>&1)"
}

as_after_a_reboot() {
	stop
	rm "$STATE/live-state"
	run
}

make_lan
private_podman
mkdir "$EXPORT" "$STATE"
podman load --quiet <&9 >/dev/null
exec 9<&-

check "the image builds, and has no compiler or sources" has_no_build_tools
check "without a volume, the daemon warns" warns "on the container's own filesystem"
check "with a tmpfs, it warns too" warns "in memory" --tmpfs /var/lib/shardnfs
check "it runs as any user" runs_as_a_user
check "it offers TLS and Kerberos" offers_tls_and_kerberos
check "with a volume and the default capabilities, it has no warning" starts_without_privilege
check "the image's health check passes, and fails while the daemon is stopped" the_health_check_tells
guest_start 1
check "a client mounts it with NFSv4.2, and each user has their own rights" \
	in_guest 1 mounts_and_acts_as_each_user
check "the client's kernel traces any recovery" in_guest 1 trace_recovery
check "open files and locks outlive a container that is stopped and replaced" \
	in_guest 1 goes_on stopped replace_after stop
check "they outlive one that is killed and replaced" in_guest 1 goes_on killed replace_after crash
check "they outlive shardnfsctl restart in the container" in_guest 1 goes_on restarted control restart
check "the client made no new session, and reclaimed nothing" in_guest 1 has_not_recovered
check "if the live state is lost, as on another host, the client reclaims them" \
	in_guest 1 reclaims_after_a_reboot
check "without the state directory, its handles are stale, as the warning says" \
	in_guest 1 a_new_state_directory_makes_it_stale
((tests_failed == 0)) || container_log | tail -n 50 | sed 's/^/# /'
podman rm --all --force &>/dev/null # or its cgroup would stay
end_tests
