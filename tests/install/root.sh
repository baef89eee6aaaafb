# shellcheck shell=bash
# A throw-away copy of this machine at $ROOT, in which neither the sources nor any build can be seen.

# shellcheck source=tests/support/shell/sandbox.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell/sandbox.sh"

ROOT=/run/copy/root

inside() {
	PATH=/usr/local/sbin:/usr/local/bin:$PATH HOME=/root chroot "$ROOT" "$@"
}

# put PATH MODE: writes from inside, where no symbolic link can lead to the real machine.
put() {
	inside install -D -m "$2" /dev/stdin "$1"
}

# fresh_root DIRECTORY-TO-HIDE...
fresh_root() {
	local copy=${ROOT%/*} directory
	! mountpoint --quiet "$copy" || umount --lazy "$copy"
	mkdir -p "$copy"
	mount -t tmpfs tmpfs "$copy"
	mkdir "$copy"/{changes,work,root}
	mount -t overlay -o "lowerdir=/,upperdir=$copy/changes,workdir=$copy/work" overlay "$ROOT"
	mount -t proc proc "$ROOT/proc"
	mount --rbind /dev "$ROOT/dev"
	for directory in "$@" /run /srv /tmp /usr/local; do
		inside mkdir -p "$directory"
		inside mount -t tmpfs -o mode=755 tmpfs "$directory"
	done
	# The machine may have a shardnfs of its own.
	inside dpkg --purge shardnfs-exportfs shardnfs 2>/dev/null
	inside rm -rf /etc/exports /etc/exports.d /etc/shardnfs.conf /var/lib/shardnfs
}

# Makes the package's scripts believe that systemd runs, and lists their orders in /run/orders.
# The service counts as active while its port is open, and as enabled while /run/enabled exists.
pretend_systemd() {
	inside rm -f /usr/sbin/policy-rc.d
	inside mkdir -p /run/systemd/system
	put /run/orders 644 </dev/null
	put /bin/systemctl 755 <<-'END'
		#!/bin/sh
		case $* in
		*is-active*) ss -Hltn 'sport = 2049' | grep -q . ;;
		*is-enabled*) if [ -e /run/enabled ]; then echo enabled; else echo disabled && false; fi ;;
		*) echo "$*" >>/run/orders ;;
		esac
	END
}
