#!/bin/bash
# Gives the same commands to shardnfs-exportfs and to the exportfs of nfs-utils, and compares what
# they print and their exit statuses: first with no daemon, and then with one.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/exportfs/common.sh
source "$(dirname "$0")/common.sh"

real=$SHARDNFS_BUILD/nfs-utils

# Installing the package would set up the kernel's server.
unpack_real_program() (
	[[ ! -x $real/usr/sbin/exportfs ]] || exit 0
	mkdir -p "$real"
	cd "$real"
	apt-get -qq -o APT::Sandbox::User=root download nfs-kernel-server &&
		dpkg-deb --extract nfs-kernel-server_*.deb .
)

test_needs "Debian's nfs-kernel-server package" unpack_real_program
enter_sandbox "$@"
make_machine
mkdir /srv/{'sp ace',a-rather-long-name,123456789,1234567890,é}
touch /srv/file
ln -s a /srv/link

# It asks the kernel which options may differ between flavors. These are Linux 6.1's numbers.
mount -t tmpfs tmpfs /proc/fs
mkdir /proc/fs/nfsd
echo 0x3febf 0xf >/proc/fs/nfsd/export_features

# The real program warns of each export that has neither this option nor its opposite.
n=no_subtree_check

write_exports() {
	cat >/etc/exports <<-END
		/srv/b *(ro,$n) 127.0.0.2(rw,async,$n,no_wdelay,nohide,crossmnt,insecure,no_auth_nlm)
		/srv/b 127.0.0.6($n,no_acl,nordirplus,security_label,pnfs,fsid=7,mp=/srv,anonuid=5,anongid=6)
		/srv/a 127.0.1.0/24(rw,subtree_check) five(rw,$n,sec=krb5:sys,ro,sec=none,rw,all_squash)
		/srv/a *.lan($n,fsid=root,no_root_squash) @trusted($n,mountpoint=/srv)
		/srv/c 127.0.2.0/255.255.255.0($n,fsid=12345678-1234-1234-1234-123456789abc,refer=/x@five)
		"/srv/sp ace" ::1(rw,$n,anonuid=-2,replicas=/y@five) gss/krb5($n)
		/srv/a-rather-long-name -rw,$n 127.0.0.3 127.0.0.4(ro)
		/srv/123456789 127.0.0.3(rw,$n) 127.0.0.7($n,sec=krb5p:krb5i,rw,sec=krb5,ro) gss/krb5p(rw,$n)
	END
	echo "/srv/1234567890 127.0.0.3($n)" >/etc/exports.d/more.exports
}

# outcome FILTER COMMAND...
outcome() {
	local status=0
	"${@:2}" >/run/output 2>/run/errors || status=$?
	"$1" </run/output
	echo "exit $status"
}

# The real program's order changes each time it rewrites its table.
in_any_order() {
	sed -z 's/\n\t\t/ /g' | sort
}

both() {
	same "$(outcome in_any_order "$real/usr/sbin/exportfs" "$@")" "$(outcome in_any_order exportfs "$@")"
}

both_in_order() {
	same "$(outcome cat "$real/usr/sbin/exportfs" "$@")" "$(outcome cat exportfs "$@")"
}

both_complain() {
	same "$(outcome cat "$real/usr/sbin/exportfs" "$@" && cat /run/errors)" \
		"$(outcome cat exportfs "$@" && cat /run/errors)"
	[[ -s /run/errors ]]
}

# A change, and what is exported after it.
change() {
	both "$@"
	both -s
}

start_afresh() {
	write_exports
	touch /var/lib/nfs/etab
	change -rv
}

listings() {
	start_afresh
	contains '^/srv/b +\s<world>\(' "$(exportfs -v)"
	both
	both -v
	both -u
	both -f
	printf '%s\n' "/srv/b *($n) five($n)" "/srv/a 127.0.1.0/24($n) ::1($n)" \
		"/srv/a-rather-long-name 127.0.0.3($n)" >/etc/exports
	both -ra
	both_in_order
	both_in_order -v
	both_in_order -s
}

exporting_by_hand() {
	start_afresh
	change -v -o rw,async 127.0.0.9:/srv/c
	change -v -i -o "no_root_squash,$n" 127.0.0.10:/srv/a '127.0.3.0/24:/srv/é'
	change -v 127.0.1.5:/srv/a
	change -o ro 127.0.1.6:/srv/a
	change -v '[::1]:/srv/link'
	change '*:/srv/c'
	change -a
	change -r
}

overriding_the_files() {
	start_afresh
	change -o rw 127.0.0.4:/srv/a-rather-long-name
	change -r
}

unexporting() {
	start_afresh
	change -uv 127.0.0.3:/srv/123456789/ '*:/srv/b'
	change -uv 127.0.0.5:/srv/a
	change -uv '[::1]:/srv/sp ace'
	change -a
	change -uav
	change -i 127.0.0.9:/srv/c
	change -r
}

mistakes() {
	start_afresh
	both_complain -u 127.0.0.9:/srv/c
	both_complain -u /srv/a
	both_complain /srv/a
	both_complain -a five:/srv/a
	both_complain -ai
	both_complain -ru
	both_complain -h
	both_complain nobody-knows:/srv/a
	both_complain 127.0.0.1:/srv/none
	both_complain 127.0.0.1:/srv/file
	both -z
	change -o unheard_of 127.0.0.1:/srv/c
	change /srv/a 127.0.0.11:/srv/b
}

mistakes_in_the_files() {
	start_afresh
	printf '%s\n' "/srv/a five($n)" "/srv/none five($n)" >/etc/exports
	change -r
	printf '%s\n' "/srv/b five($n)" "/srv/c five(wr)" >/etc/exports
	change -r
	: >/etc/exports
	rm /etc/exports.d/*
	change -r
	both_complain -rv
}

# With no daemon there is no table that could keep it.
a_line_that_is_gone_stays_until_reexporting() {
	start_afresh
	echo "/srv/a 127.0.0.12($n)" >/etc/exports
	both -s
	change 127.0.0.9:/srv/c
	change -a
	change -r
}

compare_all() {
	local each
	for each in listings exporting_by_hand overriding_the_files unexporting mistakes mistakes_in_the_files; do
		check "${each//_/ }, $1" "$each"
	done
}

compare_all "with no daemon"
daemon_start --portmap off
compare_all "with a daemon"
check "a line that is gone stays until -r" a_line_that_is_gone_stays_until_reexporting
check "the daemon stops" daemon_stop
end_tests
