# shellcheck shell=bash
# A sandbox with an /etc and a /srv of its own, and `exportfs` for the test's daemon.

# shellcheck source=tests/support/shell/daemon.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell/daemon.sh"

make_machine() {
	mkdir /run/etc /run/work
	mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work overlay /etc
	rm -rf /etc/{exports,exports.d,shardnfs.conf,nfs.conf,hosts,nsswitch.conf}
	mkdir /etc/exports.d
	printf '%s: files\n' hosts passwd group netgroup >/etc/nsswitch.conf
	printf '%s\n' '127.0.0.1 localhost' '127.0.0.5 five' >/etc/hosts
	echo 'trusted (five,,)' >/etc/netgroup
	mount -t tmpfs tmpfs /srv
	mkdir /srv/{a,b,c}
	ln -s "$SHARDNFS_BUILD/shardnfs-exportfs" /run/exportfs
}

exportfs() {
	/run/exportfs --state-dir "$(daemon_directory)/state" "$@"
}
