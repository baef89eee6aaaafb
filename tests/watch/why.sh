#!/bin/bash
# `why` with host names, users and an exit status. What it says of a user is compared with what the
# kernel lets that user do.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/shell/daemon.sh
source "$(dirname "$0")/../support/shell/daemon.sh"

test_needs_programs jq setfacl setpriv mergerfs
enter_sandbox "$@"
make_private_etc

printf '%s\n' '127.0.0.6 twice' '127.0.1.6 twice' >>/etc/hosts
echo 'multi on' >/etc/host.conf
printf '%s\n' root:x:0:0:::/bin/sh nobody:x:65534:65534:::/bin/sh alice:x:1001:1001:::/bin/sh bob:x:1002:1002:::/bin/sh >/etc/passwd
printf '%s\n' root:x:0: alice:x:1001: bob:x:1002: staff:x:2000:alice,bob guests:x:2001:alice >/etc/group
for n in {1..20}; do
	echo "team$n:x:$((3000 + n)):bob" >>/etc/group
done
mkdir /srv/{rw,ro}
printf '%s\n' '/srv/rw 127.0.0.0/24(rw)' '/srv/ro five(ro)' >/etc/exports

why() {
	daemon_control why "$@"
}

status_of() {
	local status=0
	why "$@" &>/dev/null || status=$?
	echo "$status"
}

# new_file OWNER MODE [ACL]
new_file() {
	rm -f /srv/rw/file
	touch /srv/rw/file
	chown "$1" /srv/rw/file
	chmod "$2" /srv/rw/file
	[[ ! ${3:-} ]] || setfacl -n -m "$3" /srv/rw/file
}

says() {
	contains "$2" "$(why --user "$1" five "${3:-/srv/rw/file}")"
}

takes_host_names() {
	contains '^127.0.0.5 at /srv/rw may read and write' "$(why five /srv/rw)"
	same '[true,false]' "$(why --json twice /srv/rw | jq -c 'sort_by(.client) | map(.is_admitted)')"
	contains 'no host of that name' "$(fails why six /srv/rw 2>&1)"
}

the_exit_status_tells_the_answer_if_asked() {
	new_file bob 640
	same 0 "$(status_of 127.0.9.9 /srv/rw)"
	same 3 "$(status_of --exit-code 127.0.9.9 /srv/rw)"
	same 3 "$(status_of --exit-code twice /srv/rw)"
	same 3 "$(status_of --exit-code five /srv/rw/none)"
	same 0 "$(status_of --exit-code five /srv/ro)"
	same 3 "$(status_of --exit-code --write five /srv/ro)"
	same 0 "$(status_of --exit-code --write --user bob five /srv/rw/file)"
	same 3 "$(status_of --exit-code --user=1001 five /srv/rw/file)"
	same 2 "$(status_of --user carol five /srv/rw)"
}

explains_modes() {
	new_file bob:staff 640
	says alice '^may read /srv/rw/file: it belongs to bob:staff, and its mode 0640 gives the group r--$'
	says alice '^may not write /srv/rw/file: '
	says 4444 '^may not read .* gives others ---$'
	says root '^the user root acts as nobody, which is 65534:65534$'
	says bob '^may not write in /srv/ro: it is exported read-only$' /srv/ro
	says bob '^cannot reach /srv/rw/none: ' /srv/rw/none/deeper
	mkdir -p /srv/rw/private/inner
	chmod 700 /srv/rw/private
	says bob '^may not enter /srv/rw/private: it belongs to root:root, and its mode 0700' /srv/rw/private/inner
}

explains_acls() {
	new_file root 666 u:alice:---,m::rw-
	says alice '^may not read .* its ACL has user:alice:---$'
	new_file root 600 g:guests:rw-,m::r--
	says alice '^may read .* its ACL has group:guests:rw-$'
	says alice '^may not write .* group:guests:rw-, which mask::r-- cuts down$'
}

explains_the_limit_on_groups() {
	new_file root:team20 660
	says bob '^may not read '
	says bob '^  with all 22 groups it could, .* only the first 16: set .manage-gids = yes.$'
	daemon_stop
	daemon_start --portmap off --manage-gids
	says bob '^may write '
}

explains_a_read_only_filesystem() {
	mount -o remount,ro /srv
	says root '^may not write in /srv/rw: ' /srv/rw
	says bob 'gives the group rw-, but the filesystem refuses: it may be mounted read-only'
	mount -o remount,rw /srv
}

# The explanation says so if its own verdict is not the kernel's.
agrees_with_the_kernel_on_random_acls() {
	local round owners=(root alice bob) groups=(root staff guests) user answer
	RANDOM=17
	for round in {1..60}; do
		new_file "${owners[RANDOM % 3]}:${groups[RANDOM % 3]}" "$((RANDOM % 8))$((RANDOM % 8))$((RANDOM % 8))"
		((round % 4 == 0)) || setfacl -n -m "u:${owners[RANDOM % 3]}:$((RANDOM % 8)),g:${groups[RANDOM % 3]}:$((RANDOM % 8)),m::$((RANDOM % 8))" /srv/rw/file
		user=${owners[1 + round % 2]}
		answer=$(why --json --user "$user" five /srv/rw/file)
		# shellcheck disable=SC2016 # for the inner shell
		same "$(setpriv --reuid "$user" --regid "$user" --init-groups sh -c 'for r in -r -w; do /usr/bin/test $r /srv/rw/file && echo true || echo false; done')" \
			"$(jq '.[0] | .may_read, .may_write' <<<"$answer")"
		fails grep 'but the filesystem' <<<"$answer"
	done
}

explains_an_export_without_auth_sys() {
	mkdir /srv/guests
	echo '/srv/guests five(sec=none)' >>/etc/exports
	daemon_control reload
	says bob '^the user bob acts as .*65534:65534$' /srv/guests
	says bob '^may read /srv/guests: ' /srv/guests
}

a_name_with_a_newline_stays_on_its_line() {
	printf '%s\n' '/srv/new\012line five(ro)' >>/etc/exports
	daemon_control reload
	same 1 "$(why 192.0.2.1 $'/srv/new\nline' | wc -l)"
}

does_not_wait_for_a_disk_that_hangs() {
	mkdir /run/branch /srv/pool
	mergerfs -f -o cache.attr=0,cache.entry=0 /run/branch /srv/pool &
	local pool=$! answer
	eventually grep -q ' /srv/pool ' /proc/mounts
	echo '/srv/pool five(fsid=1)' >>/etc/exports
	daemon_control reload
	kill -s STOP "$pool"
	answer=$(why five /srv/pool 2>&1 || why --user bob five /srv/pool/file 2>&1 || true)
	kill -s KILL "$pool"
	same 2 "$(grep -c 'the disk .* does not answer' <<<"$answer")"
}

daemon_start --portmap off
for each in takes_host_names the_exit_status_tells_the_answer_if_asked explains_modes explains_acls \
	explains_the_limit_on_groups explains_a_read_only_filesystem agrees_with_the_kernel_on_random_acls \
	explains_an_export_without_auth_sys a_name_with_a_newline_stays_on_its_line \
	does_not_wait_for_a_disk_that_hangs; do
	check "${each//_/ }" "$each"
done
check "the daemon stops" daemon_stop
end_tests
