#!/bin/bash
# Linux 6.12 with tlshd mounts with TLS, set up just as "shardnfsctl tls" says.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/mounts.sh"
source "$(dirname "$0")/interrupted.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_locking_tools
test_needs_programs dumpcap jq
test_needs_tls_guests
enter_sandbox "$@"
source "$(dirname "$0")/capture.sh"
export EXPORT=$SCRATCH/export OPEN=$SCRATCH/open MUTUAL=$SCRATCH/mutual OWN=$SCRATCH/own
guest_modules+=(overlay tls gcm ghash-generic chacha20poly1305 chacha_generic poly1305_generic)

# These run on the host.

make_exports() {
	local directory
	for directory in "$EXPORT" "$OPEN" "$MUTUAL" "$OWN"; do
		mkdir "$directory"
		mount -t tmpfs -o mode=777 tmpfs "$directory"
		echo "${directory##*/}" >"$directory/name"
	done
	cat >"$SCRATCH/exports" <<-END
		$EXPORT *(rw,xprtsec=tls:mtls,insecure_locks)
		$OPEN $LAN(rw)
		$MUTUAL $LAN(rw,xprtsec=mtls)
	END
}

# issue NAME: keeps what the command says in $SCRATCH/NAME.steps.
issue() {
	daemon_control tls issue "$1" >"$SCRATCH/$1.steps"
}

# The stranger's certificate is from another server's authority.
make_certificates() {
	daemon_control tls init
	issue laptop
	issue phone
	mkdir "$SCRATCH/elsewhere"
	DAEMON=elsewhere daemon_control tls init
	DAEMON=elsewhere issue stranger
	steps laptop '/.* cert/.*' >>"$SCRATCH/exports"
	daemon_control reload
}

# explains PATH PATTERN [CLIENT]: the log and "why" both name the cause.
explains() {
	eventually grep -Eq "$2" "$(daemon_directory)/log"
	contains "$2" "$(daemon_control why "${3:-guest1}" "$1" || true)"
}

# steps NAME PATTERN: here or in the guest. Prints those of the indented lines that match.
steps() {
	sed -En "s,^ {7}($2)\$,\\1,p" "$SCRATCH/$1.steps" | sed "s|/srv/share|$OWN|" | grep .
}

files_of() {
	steps "$1" '/[^ ]*'
}

# The rest run in the guest.

prepare_client() {
	make_private_etc
	hosts_file >/etc/hosts
	start_statd
	dd if=/dev/urandom of=/tmp/random bs=1100001 count=1 status=none
}

become() {
	unmount
	install_certificate "$1"
}

# install_certificate NAME: follows the printed steps. tlshd reads the files for each handshake.
install_certificate() {
	cd "$(files_of "$1")"
	eval "$(steps "$1" 'install .*')"
	steps "$1" '\[.*|x509\..*' >/etc/tlshd.conf
}

tlshd_listens() {
	awk '$2 == 16 && $4 !~ /^0+$/ { found = 1 } END { exit !found }' /proc/net/netlink
}

start_tlshd() {
	local libraries=$TLS_CLIENT/usr/lib/x86_64-linux-gnu
	"$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$TLS_CLIENT/usr/sbin/tlshd" \
		--stderr &>>"$SCRATCH/tlshd.log" &
	eventually tlshd_listens
}

the_printed_steps_work() {
	become laptop
	fails eval "$(steps laptop 'mount .*')"
	on_host explains "$OWN" 'check that tlshd runs'
	start_tlshd
	eval "$(steps laptop 'mount .*')"
	contains ',vers=4.2,.*,xprtsec=mtls,' "$(mount_options)"
	same own "$(</mnt/name)"
}

# mount_with XPRTSEC [SOURCE]
mount_with() {
	mount_afresh "${2:-}" "xprtsec=$1,retry=0"
	contains ",vers=$VERSION,.*,xprtsec=$1," "$(mount_options)"
}

# data_goes_both_ways XPRTSEC HOST
data_goes_both_ways() {
	local name=$VERSION-$1-$2
	mount_with "$1" "$2:$EXPORT"
	cp /tmp/random "/mnt/$name"
	cmp /tmp/random "$EXPORT/$name"
	dd if="/mnt/$name" iflag=direct bs=1M status=none | cmp - /tmp/random
}

# This tlshd sends an address as the server's name, and GnuTLS refuses a name with colons.
ipv6_needs_a_name() {
	fails mount_afresh "[$SERVER6]:$EXPORT" xprtsec=mtls,retry=0
	on_host explains "$EXPORT" 'IPv6 address.*mount by a host name' "${LAN6%/*}1"
	echo "$SERVER6 server.local" >>/etc/hosts
	data_goes_both_ways mtls server.local
	contains ',proto=tcp6,' "$(mount_options)"
}

# is_turned_away DIRECTORY XPRTSEC
is_turned_away() {
	contains 'access denied|not permitted|No such file' \
		"$(fails mount_afresh "server:$1" "xprtsec=$2,retry=0" 2>&1)"
}

too_little_protection_is_refused() {
	is_turned_away "$EXPORT" none
	is_turned_away "$MUTUAL" tls
	mount_with mtls "server:$MUTUAL"
	same mutual "$(</mnt/name)"
}

# Under version 4, the two are one client by name, and neither may end the other's state.
plain_and_mtls_coexist() {
	local plain secure
	unmount
	mkdir -p /mnt/{plain,secure}
	mount -t nfs -o "vers=$VERSION" "server:$OPEN" /mnt/plain
	exec {plain}>"/mnt/plain/both$VERSION"
	flock "$plain"
	mount -t nfs -o "vers=$VERSION,xprtsec=mtls" "server:$EXPORT" /mnt/secure
	exec {secure}>"/mnt/secure/both$VERSION"
	flock "$secure"
	dd conv=fsync status=none <<<plain >&"$plain"
	dd conv=fsync status=none <<<secure >&"$secure"
	exec {plain}>&-
	umount /mnt/plain
	dd conv=fsync status=none <<<again >&"$secure"
	exec {secure}>&-
	umount /mnt/secure
	same $'plain\nsecure\nagain' "$(cat {"$OPEN","$EXPORT"}/"both$VERSION")"
}

the_laptop_is_known_by_its_key() {
	mount_with mtls "server:$OWN"
	touch "/mnt/by-root$VERSION"
	as 4321 touch "/mnt/by-user$VERSION"
	same $'1000:1000\n1000:1000' "$(stat -c %u:%g "$OWN"/by-{root,user}"$VERSION")"
	is_turned_away "$OWN" tls
	is_turned_away "$OWN" none
}

the_phone_is_not_the_laptop() {
	become phone
	with_version 3 is_turned_away "$OWN" mtls
	with_version 4.2 is_turned_away "$OWN" mtls
	with_version 3 mount_with mtls "server:$MUTUAL"
	become laptop
}

version_3_locks_need_insecure_locks() {
	unmount
	mount -t nfs -o vers=3,xprtsec=mtls "server:$MUTUAL" /mnt
	touch /mnt/locked
	fails flock --nonblock /mnt/locked true
	on_host explains "$MUTUAL" 'lock calls use no TLS.*insecure_locks'
}

worker() {
	"$@"
}

an_unknown_client_authority() {
	become stranger
	cp "$(files_of laptop)/ca.pem" /etc/nfs-tls
	fails mount_afresh "server:$EXPORT" xprtsec=mtls,retry=0
	on_host explains "$EXPORT" 'stranger.* is from an unknown authority'
}

an_unknown_server_authority() {
	become stranger
	fails mount_afresh "server:$EXPORT" xprtsec=tls,retry=0
	on_host explains "$EXPORT" "refused the server's certificate.* unknown authority"
}

read_directly() {
	dd if=/mnt/name iflag=direct status=none
}

# The client can hang in giving up the refused mount, so that stays, and the next shares no state.
revoking_ends_access() {
	become laptop
	mount_afresh "server:$OWN" xprtsec=mtls,soft,timeo=10,retrans=1
	same own "$(read_directly)"
	on_host daemon_control tls revoke laptop
	fails read_directly
	on_host explains "$OWN" 'laptop.* revoked'
	install_certificate phone
	mkdir /run/phone
	mount -t nfs -o vers=3,nolock,xprtsec=mtls,retry=0 "server:$MUTUAL" /run/phone
	same mutual "$(</run/phone/name)"
}

make_lan
make_exports
daemon_start --grace-seconds 8 --exports "$SCRATCH/exports"
guest_start 1
in_guest 1 prepare_client

check "certificates are made while the daemon runs" make_certificates
check "the steps that \"tls issue\" prints lead to a mount, once tlshd runs" \
	in_guest 1 the_printed_steps_work
for version in "${VERSIONS[@]}"; do
	check_version "$version" "tls carries data, by name" data_goes_both_ways tls server
	check_version "$version" "mtls carries data, by address" data_goes_both_ways mtls "$SERVER"
	check_version "$version" "a mount with too little protection fails" \
		too_little_protection_is_refused
	check_version "$version" "a plain mount and one with mtls coexist" plain_and_mtls_coexist
	check_version "$version" "cert/laptop admits and squashes" the_laptop_is_known_by_its_key
done
check "the log and why say what a plain mount lacks" explains "$EXPORT" 'uses no TLS'
check_version 4.2 "IPv6 works by name, and by address the log says why not" ipv6_needs_a_name
check "cert/laptop admits no other certificate" in_guest 1 the_phone_is_not_the_laptop
for version in 3 4.2; do
	check "NFSv$version: a capture of TLS shows no name and no data" \
		shows_nothing with_version "$version" mount_with tls
done
EXPORT=$OPEN check "a capture of a plain mount shows both" \
	shows_everything mount_afresh "server:$OPEN"
check "NFSv3's locks travel in the clear, and are refused without insecure_locks" \
	in_guest 1 version_3_locks_need_insecure_locks
check "locked copies, renames and removals go on through a restart and a kill" \
	in_guest 1 work_goes_on xprtsec={mtls,tls,mtls}
check_version 4.2 "a lock is reclaimed after the server's reboot" a_reboot_is_survived xprtsec=mtls
check_version 4.2 "an unknown authority of the client's is named" an_unknown_client_authority
check_version 4.2 "an unknown authority of the server's is named" an_unknown_server_authority
check_version 4.2 "revoking a certificate ends its access, and no other's" revoking_ends_access
((tests_failed == 0)) || tail -n 20 "$SCRATCH/tlshd.log" | sed 's/^/# /'
daemon_log_if_failed
end_tests
