# shellcheck shell=bash
# Gives a test script a machine of its own: private network, mount, process and host name
# namespaces, an empty /run, and a bare environment. Whatever the script starts ends with it.
#
#   $SCRATCH           a directory that lasts as long as the script
#   $SERVER, $SERVER6  this machine's addresses, after make_lan
#   $LAN, $LAN6        the networks that it shares with the guests

harness=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=tests/support/tap.sh
source "$harness/../tap.sh"

export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
export LAN=198.51.100.0/24 SERVER=198.51.100.100
export LAN6=2001:db8::/64 SERVER6=2001:db8::100

namespaces=(--net --uts --mount --pid --fork --kill-child --mount-proc)

in_sandbox() {
	(($$ == 1)) && [[ -v SCRATCH ]]
}

# enter_sandbox "$@"
# Runs the script again from its top, inside the namespaces, where this call returns.
enter_sandbox() {
	if in_sandbox; then
		prepare_sandbox
		return
	fi
	test_needs root test "$EUID" = 0
	test_needs_programs ip unshare
	test_needs "the right to make namespaces" unshare "${namespaces[@]}" true

	SCRATCH=$(realpath "$(mktemp -d "${TMPDIR:-/var/tmp}/shardnfs-XXXXXX")")
	trap 'rm -rf --one-file-system "$SCRATCH"' EXIT
	chmod 755 "$SCRATCH"
	env -i CI="${CI:-}" HOME="$SCRATCH" SCRATCH="$SCRATCH" GUEST_KERNEL="${GUEST_KERNEL:-}" \
		SHARDNFS_SANITIZER="${SHARDNFS_SANITIZER:-}" \
		SHARDNFS_BUILD="$(realpath "${SHARDNFS_BUILD:?must name the build directory}")" \
		timeout --foreground --signal KILL "${SANDBOX_SECONDS:-900}" \
		unshare "${namespaces[@]}" "$BASH" "$0" "$@"
	exit
}

prepare_sandbox() {
	trap 'exit 1' HUP INT TERM # process 1 ignores the signals that it does not handle
	umask 022
	[[ ! -f /etc/resolv.conf ]] || mount --bind /dev/null /etc/resolv.conf
	mount -t tmpfs -o mode=755 tmpfs /run
	[[ ! -d /var/lib/nfs ]] || mount -t tmpfs -o mode=755 tmpfs /var/lib/nfs
	echo server >/proc/sys/kernel/hostname
	hosts_file >/run/hosts
	mount --bind /run/hosts /etc/hosts
	ip link set lo up
}

hosts_file() {
	local n
	printf '%s\n' "127.0.0.1 localhost" "::1 localhost" "$SERVER server"
	for n in {1..9}; do
		echo "$(guest_address "$n") guest$n"
	done
}

guest_address() {
	echo "${LAN%.*}.$1"
}

# An /etc in which names are looked up only in files, with the host "five", and an empty /srv.
make_private_etc() {
	mkdir /run/etc /run/etc-work
	mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work overlay /etc
	rm -rf /etc/{exports,exports.d,shardnfs.conf,nfs.conf,hosts,nsswitch.conf}
	printf '%s: files\n' hosts passwd group netgroup >/etc/nsswitch.conf
	printf '%s\n' '127.0.0.1 localhost' '127.0.0.5 five' >/etc/hosts
	mount -t tmpfs -o mode=755 tmpfs /srv
}

make_lan() {
	# Left to itself, a bridge changes its hardware address as guests come and go.
	ip link add lan address 02:00:00:00:01:00 up type bridge
	ip address add "$SERVER/${LAN#*/}" dev lan
	ip address add "$SERVER6/${LAN6#*/}" dev lan nodad
}

# Starts the real rpcbind, here or in a guest. Set RPCBIND_FLAG on the call to give it one.
rpcbind_start() {
	mkdir -p /run/rpcbind
	rpcbind ${RPCBIND_FLAG:+"$RPCBIND_FLAG"}
	eventually rpcinfo -p 127.0.0.1 >/dev/null
}
