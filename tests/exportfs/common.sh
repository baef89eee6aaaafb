# shellcheck shell=bash
# A sandbox with an /etc and a /srv of its own, and `exportfs` for the test's daemon.

# shellcheck source=tests/support/shell/daemon.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell/daemon.sh"

make_machine() {
	make_private_etc
	mkdir /etc/exports.d
	echo 'trusted (five,,)' >/etc/netgroup
	mkdir /srv/{a,b,c}
	ln -s "$SHARDNFS_BUILD/shardnfs-exportfs" /run/exportfs
}

exportfs() {
	/run/exportfs --state-dir "$(daemon_directory)/state" "$@"
}
