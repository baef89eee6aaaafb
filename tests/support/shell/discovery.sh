# shellcheck shell=bash
# What the usual tools must find, with no port option, when the daemon serves $EXPORT to $LAN.

NFS_PROGRAM=100003
MOUNT_PROGRAM=100005

test_needs_discovery_tools() {
	test_needs_programs nfs-ls rpcinfo showmount
}

make_export() {
	export EXPORT=$SCRATCH/export
	mkdir "$EXPORT"
	echo hello >"$EXPORT/greeting"
}

# serve_the_lan [FLAG...]
serve_the_lan() {
	daemon_start --allow "$LAN" --allow "$LAN6" "$@" "$EXPORT"
}

# ports_of PROGRAM...: every port that the portmapper has for these on any transport, once.
ports_of() {
	rpcinfo 127.0.0.1 | awk -v ours=" $* " 'index(ours, " " $1 " ") {
		n = split($4, part, "."); print part[n - 1] * 256 + part[n] }' | sort -u
}

registered_ports() {
	ports_of "$NFS_PROGRAM" "$MOUNT_PROGRAM"
}

# Another machine on the LAN, for programs that need no kernel of their own.
make_neighbour() {
	ip netns add neighbour
	ip link add neighbour master lan up type veth peer name eth0 netns neighbour
	ip -netns neighbour address add "$(guest_address 9)/${LAN#*/}" broadcast + dev eth0
	ip -netns neighbour link set eth0 up
}

# Broadcasts as media players do, with their library, and prints the servers that answer.
servers_found() {
	ip netns exec neighbour nfs-ls --discovery nfs:// 2>/dev/null || true
}

a_broadcast_finds_it() {
	same "nfs://$SERVER" "$(servers_found)"
}

rpcinfo_lists_ports() {
	local table program protocol
	table=$(rpcinfo -p "$SERVER")
	for protocol in tcp udp; do
		contains "^ +100000 +2 +$protocol +111 " "$table"
		for program in $NFS_PROGRAM $MOUNT_PROGRAM; do
			contains "^ +$program +3 +$protocol +$(daemon_port) " "$table"
		done
	done
}

rpcinfo_lists_transports() {
	local table program
	table=$(rpcinfo -s "$SERVER")
	for program in $NFS_PROGRAM $MOUNT_PROGRAM; do
		same "tcp tcp6 udp udp6" \
			"$(awk "\$1 == $program { print \$3 }" <<<"$table" | tr , '\n' | sort | xargs)"
	done
}

# rpcinfo_pings OPTION... HOST
rpcinfo_pings() {
	local program
	for program in $NFS_PROGRAM $MOUNT_PROGRAM; do
		same "program $program version 3 ready and waiting" "$(rpcinfo "$@" "$program" 3)"
	done
}

# showmount_lists_the_export HOST CLIENT
showmount_lists_the_export() {
	contains "^$EXPORT +(.*,)?$2(,|$)" "$(showmount -e "$1")"
}

# nfs_ls_lists_the_export HOST
nfs_ls_lists_the_export() {
	contains '^-rw-r--r-- .* 6 greeting$' "$(nfs-ls "nfs://$1$EXPORT")"
}

# nfs-ls does not unmount.
showmount_lists_a_mount() {
	mkdir "$EXPORT/mounted"
	same "" "$(showmount -a "$SERVER" | sed -n '\,/mounted$,p')"
	nfs-ls "nfs://$SERVER$EXPORT/mounted"
	contains "^$SERVER:$EXPORT/mounted$" "$(showmount -a "$SERVER")"
}

check_discovery() {
	check "rpcinfo -p gives the port of NFS and MOUNT" rpcinfo_lists_ports
	check "rpcinfo -s gives all four transports" rpcinfo_lists_transports
	check "rpcinfo -t is answered" rpcinfo_pings -t "$SERVER"
	check "rpcinfo -u is answered" rpcinfo_pings -u "$SERVER"
	check "rpcinfo -T tcp6 is answered" rpcinfo_pings -T tcp6 "$SERVER6"
	check "rpcinfo -T udp6 is answered" rpcinfo_pings -T udp6 "$SERVER6"
	check "showmount -e lists the export" showmount_lists_the_export "$SERVER" "$LAN"
	check "showmount -a lists a mount" showmount_lists_a_mount
	check "nfs-ls lists the directory" nfs_ls_lists_the_export "$SERVER"
}
