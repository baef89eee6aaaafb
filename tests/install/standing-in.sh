# shellcheck shell=bash
# The tests of the package shardnfs-exportfs, which installed.sh runs once shardnfs is installed.

# install_kernel_server UNIT-DIRECTORY VERSION: a package with the same paths as Debian's.
install_kernel_server() {
	local tree=$SCRATCH/kernel-server-$2
	mkdir -p "$tree"/{DEBIAN,etc/init.d,usr/sbin,"$1"}
	echo "exportfs $2" | tee "$tree"/{usr/sbin/{exportfs,rpc.nfsd},etc/init.d/nfs-kernel-server}
	echo "# unit $2" >"$tree/$1/nfs-server.service"
	ln -sf nfs-server.service "$tree/$1/nfs-kernel-server.service"
	echo /etc/init.d/nfs-kernel-server >"$tree/DEBIAN/conffiles"
	# shellcheck disable=SC2016 # the script's own argument
	printf '#!/bin/sh\n[ "$1" != purge ] || rm -f /etc/exports\n' >"$tree/DEBIAN/postrm"
	chmod +x "$tree/DEBIAN/postrm"
	printf '%s\n' 'Package: nfs-kernel-server' "Version: 1:$2" 'Architecture: all' \
		'Maintainer: test <test@example.org>' 'Description: test' >"$tree/DEBIAN/control"
	dpkg-deb --build "$tree" "$tree.deb"
	put /tmp/kernel-server.deb 644 <"$tree.deb"
	dpkg_inside --install /tmp/kernel-server.deb
}

stand_in() {
	put /tmp/stand-in.deb 644 <"$SCRATCH/stand-in.deb"
	dpkg_inside --install /tmp/stand-in.deb
}

touched_files() {
	inside find /etc/exports /etc/exports.d /etc/systemd/system /usr/lib/systemd/system /usr/sbin \
		/var/lib -maxdepth 1 \( -name '*nfs*' -o -name '*export*' \) -printf '%p %y %l\n' | sort ||
		true
	inside dpkg-divert --list | sort
}

stands_in() {
	local name
	contains '^shardnfs-exportfs [0-9]' "$(inside exportfs --version)"
	for name in nfs-server nfs-kernel-server; do
		same /usr/lib/systemd/system/shardnfs.service \
			"$(inside realpath "/lib/systemd/system/$name.service")"
		inside test ! -L "/etc/systemd/system/$name.service"
	done
}

# kernel_server_is_back VERSION
kernel_server_is_back() {
	same "exportfs $1" "$(inside cat /usr/sbin/exportfs)"
	same "# unit $1" "$(inside cat /lib/systemd/system/nfs-kernel-server.service)"
	same "" "$(touched_files | grep -E 'nfs.*distrib|exportfs.distrib')"
}

stands_in_alone_and_leaves_nothing() {
	local before
	inside rm -f /etc/exports
	before=$(touched_files)
	stand_in
	stands_in
	inside test -d /etc/exports.d
	inside exportfs -ra
	stand_in
	stands_in
	dpkg_inside --remove shardnfs-exportfs
	same "$before" "$(touched_files)"
}

stands_in_for_a_masked_server() {
	local before
	install_kernel_server lib/systemd/system 12
	put /etc/exports 644 <<<"/srv localhost"
	inside ln -s /dev/null /etc/systemd/system/nfs-server.service
	before=$(touched_files)
	stand_in
	stands_in
	dpkg_inside --purge shardnfs-exportfs
	same "$before" "$(touched_files)"
	kernel_server_is_back 12
	same "/srv localhost" "$(inside cat /etc/exports)"
	inside rm /etc/systemd/system/nfs-server.service
}

outlasts_the_move_to_usr() {
	stand_in
	install_kernel_server usr/lib/systemd/system 13
	stands_in
	dpkg_inside --remove shardnfs-exportfs
	kernel_server_is_back 13
	stand_in
	stands_in
	dpkg_inside --remove shardnfs-exportfs
	kernel_server_is_back 13
}

# The pretended systemd takes whatever has the port for nfs-server.
refuses_while_the_kernel_serves() {
	local before
	before=$(touched_files)
	contains "kernel's NFS server is running" "$(fails stand_in 2>&1)"
	same "$before" "$(touched_files)"
}

# loaded UNIT: all that systemd knows of it.
loaded() {
	inside env SYSTEMD_LOG_LEVEL=debug systemd-analyze verify --man=no "$1" 2>/dev/null || true
}

systemd_follows_the_names() {
	stand_in
	put /run/systemd/system/share.service 644 <<-'END'
		[Unit]
		After=nfs-server.service
		PartOf=nfs-kernel-server.service
		[Service]
		ExecStart=/bin/true
	END
	contains 'After: shardnfs.service' "$(loaded share.service)"
	contains 'PartOf: shardnfs.service' "$(loaded share.service)"
	put /run/systemd/generator/nfs-server.service.d/order-with-mounts.conf 644 \
		<<<$'[Unit]\nRequiresMountsFor=/mnt/usb'
	same /var/lib/shardnfs "$(loaded shardnfs.service | sed -n 's/.*RequiresMountsFor: \(\S*\).*/\1/p')"
	same "" "$(inside systemd-analyze verify --recursive-errors=no shardnfs.service 2>&1 || echo failed)"
}

a_reload_is_exportfs_r() {
	local commands command
	inside exportfs 127.0.0.7:/srv/directory
	contains 127.0.0.7 "$(inside shardnfsctl exports)"
	put /etc/exports 644 <<<$'/srv localhost(wr)\n/srv/directory 127.0.0.8'
	put /etc/shardnfs.conf 644 <<<"threads = 3"
	mapfile -t commands < <(loaded shardnfs.service |
		sed -n '/-> ExecReload:/,/-> \|^\s*[A-Z]\w*:/s/.*Command Line: //p')
	for command in "${commands[@]}"; do
		inside sh -c "$command" || true
	done
	inside rm /etc/shardnfs.conf
	same "/srv/directory 127.0.0.8" "$(inside exportfs | xargs)"
	contains '^threads = 3$' "$(inside shardnfsctl get)"
}

outlasts_a_purge_of_the_kernel_server() {
	put /run/orders 644 </dev/null
	put /run/enabled 644 </dev/null
	put /etc/exports 644 <<<"/srv localhost"
	dpkg_inside --remove nfs-kernel-server
	inside dpkg --triggers-only shardnfs-exportfs
	contains 'start shardnfs.service' "$(inside cat /run/orders)"
	dpkg_inside --purge nfs-kernel-server
	contains 'copy of /etc/exports' "$(inside dpkg --triggers-only shardnfs-exportfs 2>&1)"
	same "/srv localhost" "$(inside cat /var/backups/exports.shardnfs)"
	inside test -f /etc/exports
	stands_in
	inside rm /run/enabled
	dpkg_inside --purge shardnfs-exportfs
}

check_standing_in() {
	check "shardnfs-exportfs stands in, and its removal leaves nothing" \
		stands_in_alone_and_leaves_nothing
	check "it takes the place of a masked kernel server, and gives it back" \
		stands_in_for_a_masked_server
	check "it outlasts the move of that server's units to /usr" outlasts_the_move_to_usr
	check "it is not installed while the kernel serves" while_serving refuses_while_the_kernel_serves
	check "units that name nfs-server are ordered with shardnfs" systemd_follows_the_names
	check "a reload is exportfs -r, and takes the settings too" while_serving a_reload_is_exportfs_r
	check "after a purge of nfs-kernel-server, shardnfs can start and is started" \
		outlasts_a_purge_of_the_kernel_server
}
