#!/bin/bash
# A Linux client with rpc.gssd mounts with each flavor of Kerberos, with tickets from a real KDC.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/shell/daemon.sh"
source "$(dirname "$0")/../support/shell/mounts.sh"
source "$(dirname "$0")/interrupted.sh"

skip_if_sanitized "booting the emulated Linux client again would take too long"
test_needs_locking_tools
test_needs_programs dumpcap jq kadmin.local kinit krb5kdc nfsidmap request-key rpc.gssd su
test_needs_guests
enter_sandbox "$@"
source "$(dirname "$0")/capture.sh"
export EXPORT=$SCRATCH/export STRICT=$SCRATCH/strict KDC=$SCRATCH/kdc
export KRB5RCACHEDIR=/run
guest_modules+=(overlay rpcsec_gss_krb5 cts ecb)

# make_accounts BASE MEMBER
# The two machines share only the names: the ids follow BASE, and MEMBER is in the group "crew".
# That comes after more groups than AUTH_SYS could carry.
make_accounts() {
	local id=$1 name
	make_private_etc
	hosts_file >/etc/hosts
	printf '%s\n' '[General]' 'Domain = example.test' >/etc/idmapd.conf
	sed -i -E '/^(alice|bob|carol|crew|club[0-9]+):|^[^:]*:[^:]*:[2-5][0-9]{3}:/d' /etc/{passwd,group}
	for name in alice bob carol; do
		echo "$name:*:$((++id)):$id::/:/bin/sh" >>/etc/passwd
		echo "$name:*:$id:" >>/etc/group
	done
	for name in club{1..20} crew; do
		echo "$name:*:$((++id)):$2" >>/etc/group
	done
}

# These run on the host.

kdc() {
	"$harness/kdc.sh" "$1" "$KDC" "${@:2}"
}

make_files() {
	local user
	mkdir "$EXPORT" "$STRICT"
	mount -t tmpfs -o mode=1777 tmpfs "$EXPORT"
	for user in alice bob carol; do
		install -m 600 -o "$user" -g "$user" <(echo "of $user") "$EXPORT/$user"
	done
	install -m 640 -g crew <(echo "of the crew") "$EXPORT/crew"
	echo strict >"$STRICT/name"
}

# explains PATH PATTERN: the log and "why" both name the cause.
explains() {
	contains "$2" "$(daemon_log)"
	contains "$2" "$(daemon_control why guest1 "$1" || true)"
}

# Under version 3, the client turns a flavor down by itself, once MNT has listed the export's.
the_causes_are_named() {
	explains "$STRICT" 'it uses AUTH_SYS'
	explains "$STRICT" 'it uses krb5i'
	explains "$EXPORT" 'host/guest1@EXAMPLE.TEST is unmapped'
}

# The rest run in the guest.

# Carol has an account, but does not log in yet.
join_the_realm() {
	local user
	make_accounts 4000 bob
	cp "$KDC/krb5.conf" /etc
	cp "$KDC/host_guest1.keytab" /etc/krb5.keytab
	mkdir /run/rpc_pipefs
	mount -t rpc_pipefs rpc_pipefs /run/rpc_pipefs
	rpc.gssd -p /run/rpc_pipefs
	start_statd
	for user in alice bob; do
		log_in "$user"
	done
}

log_in() {
	install -o "$1" "$KDC/$1.keytab" /tmp
	as_user "$1" kinit -k -t "/tmp/$1.keytab" "$1"
}

as_user() {
	setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"
}

worker() {
	as_user alice "$@"
}

is_denied() {
	contains 'Permission denied' "$(fails "$@" 2>&1)"
}

mount_with() {
	mount_afresh "server:$EXPORT" "sec=$1"
	contains ",vers=$VERSION,.*,sec=$1," "$(mount_options)"
}

users_are_kept_apart() {
	local name=new-$VERSION-$1
	mount_with "$1"
	same "of alice" "$(as_user alice cat /mnt/alice)"
	same "of bob" "$(as_user bob cat /mnt/bob)"
	is_denied as_user alice cat /mnt/bob
	is_denied as_user bob cat /mnt/alice
	as_user alice cp /tmp/random "/mnt/$name"
	same alice:alice "$(on_host stat -c %U:%G "$EXPORT/$name")"
	as_user bob dd if="/mnt/$name" iflag=direct bs=1M status=none | cmp - /tmp/random
}

# Root could borrow the ticket of a user who has logged in, which also shows that su works.
root_is_nobody_special() {
	mount_with krb5
	is_denied cat /mnt/carol
	contains 'Permission denied|Stale file handle' "$(fails su carol -c 'cat /mnt/carol' 2>&1)"
	same "of alice" "$(su alice -c 'cat /mnt/alice')"
	touch "/mnt/by-root-$VERSION"
	same 65534 "$(on_host stat -c %u "$EXPORT/by-root-$VERSION")"
}

groups_are_the_servers() {
	mount_with krb5i
	same "of the crew" "$(as_user alice cat /mnt/crew)"
	is_denied as_user bob cat /mnt/crew
}

owners_are_names() {
	local file=owned-$VERSION
	mount_with krb5p
	contains '^-rw------- 1 bob +bob ' "$(as_user alice ls -l /mnt/bob)"
	as_user alice touch "/mnt/$file"
	as_user alice chgrp crew "/mnt/$file"
	as_user alice chown alice "/mnt/$file"
	same alice:crew "$(on_host stat -c %U:%G "$EXPORT/$file")"
	contains ' alice +crew ' "$(as_user bob ls -l "/mnt/$file")"
	contains 'not permitted' "$(fails as_user alice chown bob "/mnt/$file" 2>&1)"
}

the_flavor_is_negotiated() {
	mount_afresh "server:$STRICT"
	contains ',sec=krb5p,' "$(mount_options)"
	same strict "$(as_user alice cat /mnt/name)"
}

weaker_flavors_are_refused() {
	local flavor
	for flavor in sys krb5i; do
		contains 'access denied|not permitted' \
			"$(fails mount_afresh "server:$STRICT" "sec=$flavor" 2>&1)"
	done
}

# Carol logs in only now, so her ticket is for the new key.
a_new_key_is_taken_up() {
	mount_with krb5p
	on_host kdc rekey nfs/server
	log_in carol
	fails as_user carol cat /mnt/carol
	on_host explains "$EXPORT" 'lacks its key version.*kvno 3'
	on_host cp "$KDC/nfs_server.keytab" /etc/krb5.keytab
	eventually as_user carol test -r /mnt/carol
	same "of carol" "$(as_user carol cat /mnt/carol)"
}

a_wrong_clock_is_named() {
	unmount
	date --set '10 minutes'
	fails mount_afresh "server:$EXPORT" sec=krb5
	on_host explains "$EXPORT" 'clock skew'
}

make_lan
make_accounts 2000 alice
make_files
KDC_ADDRESS=$SERVER kdc start 88 alice bob carol nfs/server host/guest1
rm -f /etc/krb5.conf # the keytab is all that the server needs
cp "$KDC/nfs_server.keytab" /etc/krb5.keytab
cat >"$SCRATCH/exports" <<END
$EXPORT $LAN(rw,sec=krb5p:krb5i:krb5)
$STRICT $LAN(sec=krb5p)
END
daemon_start --grace-seconds 8 --exports "$SCRATCH/exports"
guest_start 1

check "the client joins the realm, and two users log in" in_guest 1 join_the_realm
in_guest 1 dd if=/dev/urandom of=/tmp/random bs=1100001 count=1 status=none
for version in "${VERSIONS[@]}"; do
	for flavor in krb5 krb5i krb5p; do
		check_version "$version" "with $flavor, two users can read only their own private files" \
			users_are_kept_apart "$flavor"
	done
	check_version "$version" "root cannot read a user's file, nor by su" root_is_nobody_special
	check_version "$version" "a user's groups are those on the server" groups_are_the_servers
	[[ $version == 3 ]] ||
		check_version "$version" "ls -l, chown and chgrp go by names" owners_are_names
	check_version "$version" "a mount without sec= finds the flavor" the_flavor_is_negotiated
	check_version "$version" "a weaker flavor is refused" weaker_flavors_are_refused
done
check "the log and why name the refused flavors and the unmapped principal" the_causes_are_named
for version in 3 4.2; do
	check "NFSv$version: a capture of krb5p shows no name and no data" \
		shows_nothing with_version "$version" mount_with krb5p
	check "NFSv$version: a capture of krb5i shows both" \
		shows_everything with_version "$version" mount_with krb5i
done
check "locked copies, renames and removals go on through a restart and a kill" \
	in_guest 1 work_goes_on sec={krb5p,krb5,krb5i}
check_version 4.2 "a lock is reclaimed after the server's reboot" a_reboot_is_survived sec=krb5p
check_version 4.2 "a missing key version is named, and a new keytab needs no restart" \
	a_new_key_is_taken_up
check_version 3 "a wrong clock is named" a_wrong_clock_is_named
daemon_log_if_failed
end_tests
