#!/bin/bash
# shardnfsctl health: what passes, and the cause that it names for what does not.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"

test_needs_programs fsfreeze iptables jq mkfs.ext4 nfs-cp
enter_sandbox "$@"
EXPORT=$SCRATCH/export

# while_serving FLAGS COMMAND...
while_serving() {
	local flags
	read -ra flags <<<"$1"
	daemon_start --portmap off "${flags[@]}" "$EXPORT"
	strictly "${@:2}"
	daemon_stop
	same 0 "$status"
}

health_as_json() {
	daemon_control health --json | jq --compact-output "$1"
}

# is_healthy PROGRAM: the one whose NULL procedure is called.
is_healthy() {
	local said
	said=$(daemon_control health)
	same healthy "$said"
	said=$(health_as_json .)
	same '{"healthy":true,"cause":null,"warnings":[]}' "$said"
	eventually daemon_query ".procedures.$1 | [.[].calls] == [2]"
}

# is_unhealthy CAUSE
is_unhealthy() {
	local said status=0
	said=$(daemon_control health) || status=$?
	same 1 "$status"
	contains "^unhealthy: $1" "$said"
}

without_a_daemon() {
	is_unhealthy 'no daemon answers on the control socket: No such file'
	daemon_start --portmap off "$EXPORT"
	daemon_kill
	is_unhealthy 'no daemon answers on the control socket: Connection refused'
	same '[false,"string",[]]' "$(fails daemon_control health --json |
		jq --compact-output '[.healthy, (.cause | type), .warnings]')"
}

a_stopped_daemon() {
	local pid
	pid=$(<"$(daemon_directory)/pid")
	kill -s STOP "$pid"
	strictly is_unhealthy 'the daemon gave no answer'
	kill -s CONT "$pid"
	same 0 "$status"
}

# behind_a_firewall CAUSE RULE...
behind_a_firewall() {
	iptables --append INPUT "${@:2}"
	strictly is_unhealthy "$1"
	iptables --flush INPUT
	same 0 "$status"
}

# warns_of TROUBLE
warns_of() {
	local said
	said=$(daemon_control health)
	same healthy "${said%%$'\n'*}"
	contains "^warning: $EXPORT $1" "$said"
	contains "^\\[true,\"$EXPORT $1" "$(health_as_json '[.healthy, .warnings[]]')"
}

has_a_silent_disk() {
	daemon_query '[.disks[].silent_ns] | add > 0' >/dev/null
}

warns_once_it_is_silent() {
	eventually has_a_silent_disk
	warns_of 'has not answered'
}

a_frozen_disk() {
	local writer
	fsfreeze --freeze "$EXPORT"
	nfs-cp /etc/hosts "nfs://127.0.0.1$EXPORT/copy?nfsport=2049&mountport=2049" &
	writer=$!
	strictly warns_once_it_is_silent
	fsfreeze --unfreeze "$EXPORT"
	wait "$writer"
	same 0 "$status"
}

mkdir "$EXPORT"
make_lan
ip address add fe80::100/64 dev lan nodad

check "without a daemon it fails" without_a_daemon
check "it calls the default port" while_serving "" is_healthy nfs4
check "it finds a port that the kernel chose" while_serving "--port 0 --allow $LAN" is_healthy nfs4
check "it finds the one address that is bound" while_serving "--bind $SERVER6" is_healthy nfs4
check "it finds a link-local address" while_serving "--bind fe80::100%lan" is_healthy nfs4
check "it calls a version and a transport that are served" \
	while_serving "--udp --nfs-versions 2" is_healthy nfs2
check "a daemon that is stopped is unhealthy" while_serving "" a_stopped_daemon
check "so is one whose port refuses connections" while_serving "" behind_a_firewall \
	'NFS does not answer on TCP port 2049 of 127.0.0.1: Connection refused' \
	-p tcp --dport 2049 -j REJECT --reject-with tcp-reset
check "so is one that takes the connection, and does not answer the call" \
	while_serving "" behind_a_firewall 'NFS does not answer .*Timed out' \
	-p tcp --dport 2049 --tcp-flags PSH PSH -j DROP

truncate --size 32M "$SCRATCH/disk"
mkfs.ext4 -q "$SCRATCH/disk"
mount -o loop "$SCRATCH/disk" "$EXPORT"
check "a disk that hangs is only a warning" while_serving "-o rw,no_root_squash" a_frozen_disk
umount "$EXPORT"
check "so is a disk that is absent" while_serving "" warns_of 'is not mounted'
daemon_log_if_failed
end_tests
