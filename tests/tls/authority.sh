#!/bin/bash
# shardnfsctl tls. OpenSSL judges the files, which GnuTLS has made.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/shell/daemon.sh
source "$(dirname "$0")/../support/shell/daemon.sh"

test_needs_programs jq openssl strace
enter_sandbox "$@"
make_lan

# Each test calls this first, and is then in the tls directory of a new authority.
begin() {
	state=$(mktemp -d /run/state-XXXXXX)
	tls init "$@" >/dev/null
	cd "$state/tls"
}

tls() {
	"$SHARDNFS_BUILD/shardnfsctl" --state-dir "$state" tls "$@"
}

# refused STATUS PATTERN WORD...
refused() {
	local said status=0
	said=$(tls "${@:3}" 2>&1) || status=$?
	contains "$2" "$said"
	same "$1" "$status"
}

verify() {
	openssl verify -x509_strict -CAfile ca.pem "$@"
}

verify_with_crl() {
	verify -crl_check -CRLfile revoked.pem "$@"
}

is_revoked() {
	contains 'certificate revoked' "$(verify_with_crl "$1" 2>&1 || true)"
}

extension() {
	openssl x509 -noout -ext "$1" -in "$2" | sed '1d; s/^ *//'
}

# is_pair CERTIFICATE KEY
is_pair() {
	local public
	public=$(openssl pkey -pubout -in "$2")
	same "$public" "$(openssl x509 -noout -pubkey -in "$1")"
}

server_names() {
	tls list --json | jq --raw-output '.[] | select(.role == "server") | .names | join(" ")'
}

clients() {
	tls list --json | jq --raw-output '.[] | select(.role == "client") | "\(.names[0]) \(.status)"'
}

server_has_its_names() {
	local name
	printf '%s\n' "$SERVER server.example server" >/run/other-hosts
	mount --bind /run/other-hosts /etc/hosts
	begin NAS.Example. 192.0.2.9 2001:DB8:0::9
	umount /etc/hosts
	for name in server server.example server.local localhost nas.example; do
		verify -purpose sslserver -verify_hostname "$name" server.pem
	done
	for name in "$SERVER" "$SERVER6" 127.0.0.1 ::1 192.0.2.9 2001:db8::9; do
		verify -purpose sslserver -verify_ip "$name" server.pem
	done
	fails verify -verify_hostname other server.pem
	is_pair server.pem server-key.pem
}

each_has_one_purpose() {
	begin
	tls issue Laptop
	local client=clients/laptop/client.pem
	same "CA:TRUE, pathlen:0" "$(extension basicConstraints ca.pem)"
	same "CA:FALSE" "$(extension basicConstraints "$client")"
	contains '^TLS Web Server Authentication, [^,]*$' "$(extension extendedKeyUsage server.pem)"
	contains '06082B06010505070322' "$(openssl asn1parse -in server.pem)" # id-kp-rpcTLSServer
	contains '06082B06010505070321' "$(openssl asn1parse -in "$client")"    # id-kp-rpcTLSClient
	verify -purpose sslclient "$client"
	fails verify -purpose sslserver "$client"
	fails verify -purpose sslclient server.pem
	same DNS:laptop "$(extension subjectAltName "$client")"
	contains '^subject=CN ?= ?laptop$' "$(openssl x509 -noout -subject -in "$client")"
	contains 'NIST CURVE: P-256' "$(openssl x509 -noout -text -in "$client")"
	is_pair "$client" clients/laptop/client-key.pem
	cmp ca.pem clients/laptop/ca.pem
}

lasts_long_and_allows_for_slow_clocks() {
	begin
	tls issue laptop
	tls issue lost
	tls revoke lost
	for when in '20 hours ago' '9 years'; do
		verify_with_crl -attime "$(date -d "$when" +%s)" server.pem clients/laptop/client.pem
	done
}

init_again_keeps_keys_and_names() {
	begin nas.example
	local before
	before=$(cat ca.pem ca-key.pem server-key.pem)
	ip address add 192.0.2.77/32 dev lan
	tls init other.example
	verify -verify_ip 192.0.2.77 server.pem
	ip address del 192.0.2.77/32 dev lan
	contains '^Kept the authority' "$(tls init)"
	same "other.example nas.example $SERVER server server.local $SERVER6 localhost 127.0.0.1 ::1" \
		"$(server_names)"
	same "$before" "$(cat ca.pem ca-key.pem server-key.pem)"
}

files_from_another_editor_are_read() {
	begin
	printf '\xef\xbb\xbfone.example\r\n\r\ntwo.example' >server-names
	sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' ca.pem ca-key.pem
	tls init
	contains '^one.example two.example ' "$(server_names)"
	echo 'a,b' >server-names
	refused 1 'server-names: "a,b" is neither' init
}

printed_steps_work() {
	begin
	make_private_etc
	tls issue laptop >/run/said
	contains "mount -t nfs -o xprtsec=mtls $SERVER:/" "$(</run/said)"
	contains ' cert/laptop\(' "$(</run/said)"
	cd "$(grep -o "$state/.*" /run/said)"
	grep '^ *install ' /run/said | bash -e
	same $'root 644\nroot 644\nroot 600' \
		"$(sed -n 's/^ *x509\..*=//p' /run/said | xargs stat -c '%U %a')"
	umount /etc /srv
	tls init 2001:db8::9
	contains "xprtsec=mtls $SERVER:/" "$(tls issue laptop)"
}

revoke_takes_every_certificate_of_a_name() {
	begin
	tls issue laptop
	mv clients/laptop /run/first
	contains 'before is still valid' "$(tls issue laptop)"
	fails cmp /run/first/client-key.pem clients/laptop/client-key.pem
	tls issue laptop.lab
	tls issue phone
	tls revoke phone
	contains 'Revoked 2 certificates' "$(tls revoke LAPTOP)"
	contains 'revoked already' "$(tls revoke laptop)"
	same crlNumber=0x02 "$(openssl crl -noout -crlnumber -in revoked.pem)"
	tls init
	is_revoked /run/first/client.pem
	is_revoked clients/laptop/client.pem
	is_revoked clients/phone/client.pem
	verify_with_crl clients/laptop.lab/client.pem
	tls issue phone
	verify_with_crl clients/phone/client.pem
	same "$(printf '%s\n' 'laptop revoked'{,} 'laptop.lab valid' phone\ {revoked,valid})" \
		"$(clients | sort)"
	contains '^client +[0-9-]{10} +revoked +[0-9a-f]{32} +phone$' "$(tls list)"
	refused 1 'no certificate was issued to tablet' revoke tablet
}

bad_words_change_nothing() {
	local name before
	begin
	before=$(ls -lR --full-time "$state")
	for name in '' . .. ../x a/b 'a b' 'a(rw)' '*' '*.lab' -a a..b 192.0.2.1 $'a\nb' büro \
		"$(printf 'a%.0s' {1..40}).$(printf 'b%.0s' {1..24})"; do
		refused 2 "cannot be a client's name" issue "$name"
		refused 2 "cannot be a client's name" revoke "$name"
	done
	for name in '' 192.0.2.0/24 192.0.2.256 '*.lab' nas:2049; do
		refused 2 'neither a host name nor an address' init "$name"
	done
	refused 2 'init, issue, revoke or list'
	refused 2 'init, issue, revoke or list' renew
	refused 2 'write it as: shardnfsctl tls issue NAME' issue
	same "$before" "$(ls -lR --full-time "$state")"
}

only_init_makes_the_directory() {
	state=/run/not/yet
	refused 1 'has no authority: run .shardnfsctl tls init' issue laptop
	refused 1 'has no authority' list
	test ! -e /run/not
	contains 'No daemon is running' "$(tls init)"
	same 700 "$(stat -c %a "$state")"
	# A container's new volume is like this one, and a daemon would refuse it once it has files.
	state=/run/volume
	mkdir -m 755 "$state"
	tls init
	same 700 "$(stat -c %a "$state")"
	state=/run
	refused 1 'open to other users' init
}

keys_are_private_and_the_daemons() {
	local mask
	for mask in 000 777; do
		state=/run/owned-$mask
		install -d -o 1234 -g 1235 "$state"
		(umask "$mask" && tls init && tls issue laptop && tls revoke laptop)
		same "" "$(find "$state" ! -uid 1234 -o ! -gid 1235 -o -type d ! -perm 700)"
		same "600 600 600" "$(find "$state" -name '*key*' -printf '%m\n' | xargs)"
	done
}

a_key_is_never_replaced() {
	begin
	tls issue laptop
	cp ca-key.pem /run/key
	echo damaged >ca-key.pem
	refused 1 'ca-key.pem is damaged.*backup' init
	same damaged "$(<ca-key.pem)"
	rm ca-key.pem
	refused 1 'ca-key.pem is missing' init
	cp server-key.pem ca-key.pem
	refused 1 'not the certificate of the key' issue phone
	cp /run/key ca-key.pem
	rm ca.pem server-key.pem
	contains '^Renewed the authority' "$(tls init)"
	verify clients/laptop/client.pem
	openssl verify -CAfile clients/laptop/ca.pem server.pem
	is_pair server.pem server-key.pem
}

damage_unrevokes_nothing() {
	begin
	tls issue laptop
	echo damaged >issued/00.pem
	refused 1 '00.pem is damaged' revoke laptop
	is_revoked clients/laptop/client.pem
	echo damaged >revoked.pem
	refused 1 'revoked.pem is damaged' revoke laptop
	same damaged "$(<revoked.pem)"
}

# shorten_authority DAYS [FLAG...]
shorten_authority() {
	openssl x509 -in ca.pem -signkey ca-key.pem -days "$@" -out ca.pem
}

an_old_authority_is_renewed() {
	begin
	tls issue laptop
	shorten_authority 20
	contains '^authority .* expiring' "$(tls list)"
	tls issue brief
	same $'brief expiring\nlaptop valid' "$(clients)"
	tls revoke brief
	contains '^Renewed the authority' "$(tls init)"
	verify_with_crl -attime "$(date -d '5 years' +%s)" server.pem clients/laptop/client.pem
	shorten_authority 0
	refused 1 'the authority .* expired on' issue phone
	shorten_authority 20 -subj /CN=elsewhere
	contains '^Kept the authority' "$(tls init)"
}

# killed_at N WORD...: kills the command at its Nth sync, and fails if it has fewer.
killed_at() {
	local status=0
	ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -e inject=fsync:signal=KILL:when="$1" \
		"$SHARDNFS_BUILD/shardnfsctl" --state-dir "$state" tls "${@:2}" || status=$?
	((status == 137))
}

a_killed_init_can_be_finished() {
	local step
	for ((step = 1; ; step++)); do
		state=$(mktemp -d /run/state-XXXXXX)
		killed_at "$step" init nas.example || break
		cd "$state/tls"
		[[ ! -e server.pem ]] || is_pair server.pem server-key.pem
		tls init
		verify server.pem
	done
	((step > 8))
	for ((step = 1; ; step++)); do
		begin
		rm server-key.pem
		killed_at "$step" init || break
		[[ ! -e server.pem || ! -e server-key.pem ]] || is_pair server.pem server-key.pem
	done
	((step > 4))
}

a_killed_issue_leaves_nothing_unrevoked() {
	local step
	begin
	tls issue laptop
	for ((step = 1; ; step++)); do
		killed_at "$step" issue laptop || break
		tls revoke laptop
		[[ -e clients/laptop/client.pem ]] || continue
		is_pair clients/laptop/client{,-key}.pem
		is_revoked clients/laptop/client.pem
	done
	((step > 8))
}

commands_at_once_lose_nothing() {
	local n jobs=()
	state=/run/contended
	for n in {1..8}; do
		(tls init "name$n" && tls issue "client$n" && tls revoke "client$n") &
		jobs+=($!)
	done
	for n in "${jobs[@]}"; do wait "$n"; done
	cd "$state/tls"
	is_pair server.pem server-key.pem
	for n in {1..8}; do
		verify -verify_hostname "name$n" server.pem
		is_revoked "clients/client$n/client.pem"
	done
}

a_full_disk_keeps_the_old_files() {
	mkdir /run/small
	mount -t tmpfs -o size=64k,mode=700 tmpfs /run/small
	state=/run/small
	tls init
	cp -a "$state/tls" /run/before
	fails cp /dev/zero "$state/filler"
	refused 1 'cannot write .*server.pem: No space left' init
	diff -r /run/before "$state/tls"
}

a_daemon_takes_the_files() {
	local said
	export DAEMON_USER=1234
	state=$(daemon_directory)/state
	install -d -o 1234 "$state"
	tls init
	mkdir /run/export
	daemon_start --portmap off --allow cert/laptop /run/export
	contains "TLS is offered with $state/tls/server.pem" "$(daemon_log)"
	daemon_control why --exit-code cert/laptop /run/export
	contains '^the certificates are reloaded' "$(tls init nas.example)"
	contains 'TLS is offered with .*nas.example' "$(daemon_log)"
	tls issue laptop
	tls revoke laptop
	contains 'revoked.pem are revoked' "$(daemon_log)"
	daemon_kill
	contains '^No daemon is running' "$(tls init)"

	install -m 644 "$state/tls/ca.pem" /run/own-ca.pem
	daemon_start --portmap off --tls-ca /run/own-ca.pem /run/export
	contains 'warning: the daemon has .tls-ca = /run/own-ca.pem' "$(tls init 2>&1)"
	: >/run/own-ca.pem
	said=$(fails tls revoke laptop 2>&1)
	contains 'the former certificates stay in force' "$said"
	daemon_stop
}

check "the server's certificate has its names and addresses" server_has_its_names
check "each certificate has one purpose" each_has_one_purpose
check "certificates last for years, and allow for slow clocks" lasts_long_and_allows_for_slow_clocks
check "init again keeps the keys and the given names" init_again_keeps_keys_and_names
check "files with CRLF and a byte order mark are read" files_from_another_editor_are_read
check "the steps that issue prints put the files where tlshd wants them" printed_steps_work
check "revoke takes every certificate of a name, and no other" revoke_takes_every_certificate_of_a_name
check "bad names and words are refused, and change nothing" bad_words_change_nothing
check "init makes the state directory as the daemon would" only_init_makes_the_directory
check "keys are private whatever the umask, and the daemon's user owns them" keys_are_private_and_the_daemons
check "the authority's key is never replaced" a_key_is_never_replaced
check "a damaged file neither stops nor undoes a revocation" damage_unrevokes_nothing
check "an authority near its end is renewed" an_old_authority_is_renewed
check "a killed init leaves a matching pair, and can be finished" a_killed_init_can_be_finished
check "a killed issue leaves nothing that revoke misses" a_killed_issue_leaves_nothing_unrevoked
check "commands that run at once lose nothing" commands_at_once_lose_nothing
check "a full disk leaves the old files" a_full_disk_keeps_the_old_files
check "a daemon takes the files, and its refusal is reported" a_daemon_takes_the_files
end_tests
