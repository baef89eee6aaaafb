#!/bin/bash
# A real MIT KDC whose configuration, database and keys are all in one directory.
#
#   kdc.sh start DIRECTORY PORT [PRINCIPAL...]  makes the realm, and returns once the KDC answers
#   kdc.sh add DIRECTORY PRINCIPAL...           adds principals
#   kdc.sh rekey DIRECTORY PRINCIPAL [KEYTAB]   makes the next key version, and adds it to KEYTAB
#   kdc.sh lifetime DIRECTORY PRINCIPAL SECONDS limits its future tickets, and those for it
#   kdc.sh kinit DIRECTORY PRINCIPAL [FLAG...]  gets a ticket into DIRECTORY/NAME.ccache
#   kdc.sh admin DIRECTORY WORD...              runs any command of kadmin.local
#   kdc.sh stop DIRECTORY
#
# Clients need KRB5_CONFIG=DIRECTORY/krb5.conf. A principal's keys are in DIRECTORY/NAME.keytab,
# where NAME has "_" for "/", as in nfs_server.keytab. For "start", the environment may set
# KDC_REALM (EXAMPLE.TEST), KDC_ADDRESS (127.0.0.1) and KDC_CLOCK_SKEW (300 seconds).
set -euo pipefail

directory=$(realpath "${2:?usage: kdc.sh COMMAND DIRECTORY [ARGUMENT...]}")
export KRB5_CONFIG=$directory/krb5.conf KRB5_KDC_PROFILE=$directory/kdc.conf
PATH+=:/usr/sbin

# A test's output is TAP, so the tools' chatter is shown only if they fail.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	echo "$output" >&2
	return 1
}

configure() {
	local realm=${KDC_REALM:-EXAMPLE.TEST} address=${KDC_ADDRESS:-127.0.0.1}:$1
	cat >"$KRB5_CONFIG" <<-END
		[libdefaults]
		default_realm = $realm
		clockskew = ${KDC_CLOCK_SKEW:-300}
		dns_lookup_kdc = false
		dns_canonicalize_hostname = false
		qualify_shortname = ""
		rdns = false
		[realms]
		$realm = {
		kdc = $address
		}
	END
	cat >"$KRB5_KDC_PROFILE" <<-END
		[realms]
		$realm = {
		database_name = $directory/database
		key_stash_file = $directory/master-key
		kdc_listen = $address
		kdc_tcp_listen = $address
		}
		[logging]
		default = FILE:$directory/kdc.log
	END
}

admin() {
	kadmin.local -p admin "$@"
}

# file_of PRINCIPAL EXTENSION
file_of() {
	echo "$directory/${1//\//_}.$2"
}

rekey() {
	quietly admin ktadd -k "${2:-$(file_of "$1" keytab)}" "$1"
}

add() {
	local principal
	for principal; do
		quietly admin add_principal -randkey "$principal"
		rekey "$principal"
	done
}

# shellcheck disable=SC2016 # the inner shell expands it
start() {
	mkdir -p "$directory"
	configure "$1"
	quietly kdb5_util create -s -P unused
	add "${@:2}"
	quietly krb5kdc -P "$directory/kdc.pid"
	timeout 60 sh -c 'until grep -qs "commencing operation" "$0"; do sleep 0.01; done' \
		"$directory/kdc.log"
}

case $1 in
start | add | rekey | admin) "$1" "${@:3}" ;;
lifetime) admin modify_principal -maxlife "$4 seconds" "$3" ;;
kinit) kinit -k -t "$(file_of "$3" keytab)" -c "$(file_of "$3" ccache)" "${@:4}" "$3" ;;
stop) kill "$(<"$directory/kdc.pid")" ;;
*) echo "kdc.sh: unknown command $1" >&2 && exit 2 ;;
esac
