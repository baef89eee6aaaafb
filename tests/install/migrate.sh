#!/bin/bash
# Checks "shardnfsctl migrate", and that the daemon takes what it prints.
# shellcheck disable=SC2317,SC2016 # check calls the tests, and messages have backquotes
# shellcheck source-path=SCRIPTDIR source=../support/shell/sandbox.sh
source "$(dirname "$0")/../support/shell/sandbox.sh"

test_needs_programs jq
enter_sandbox "$@"
make_private_etc
rm -f /etc/krb5.keytab
PATH=$(realpath "$SHARDNFS_BUILD"):$PATH

USUAL=$'tcp = yes\nudp = yes\nnfs-versions = 3,4'

# given LINE...: makes them nfs.conf, in a new working directory that has harmless exports.
given() {
	cd "$(mktemp -d -p "$SCRATCH")"
	echo "$PWD 127.0.0.1(rw)" >exports
	printf '%s\n' "$@" >nfs.conf
}

# migrates STATUS: sets $settings, and $differences to those that have a place.
migrates() {
	local status=0
	shardnfsctl migrate exports nfs.conf >printed || status=$?
	same "$1" "$status"
	shardnfsctl migrate --json exports nfs.conf >json || true
	jq -j .settings json | cmp - printed
	settings=$(grep -Ev '^(#|$|exports =)' printed)
	differences=$(jq -r '.differences[] | select(.file) |
		"\(.severity) \(.file):\(.line) \(.message)"' json)
}

the_daemon_takes_it() {
	(cd / && shardnfsd --check --config "$OLDPWD/printed")
}

# becomes PATTERN LINE...: those lines of [nfsd] give a setting that matches.
becomes() {
	given '[nfsd]' "${@:2}"
	migrates 0
	contains "^$1$" "$(xargs <<<"$settings")"
	the_daemon_takes_it
}

# says PATTERN...: there are just these differences, in this order.
says() {
	local lines pattern i=0
	mapfile -t lines < <(grep . <<<"$differences")
	for pattern; do
		contains "^$pattern" "${lines[i++]:-}"
	done
	same "" "${lines[*]:i}"
}

debians_files() {
	given '[general]' pipefs-directory=/run/rpc_pipefs '[mountd]' '# port=0' manage-gids=y '[nfsd]'
	mkdir default
	printf '%s\n' RPCNFSDCOUNT=8 'RPCMOUNTDOPTS="--manage-gids"' 'NEED_SVCGSSD=""' \
		>default/nfs-kernel-server
	migrates 0
	same $'manage-gids = yes\n'"$USUAL" "$settings"
	says
	contains 'every client must unmount' "$(<printed)"
	contains 'also served over UDP' "$(<printed)"
	contains "^$PWD 127.0.0.1\(rw" "$(the_daemon_takes_it)"

	echo RPCNFSDCOUNT=64 >>default/nfs-kernel-server
	migrates 0
	says 'warning default/nfs-kernel-server:4 `RPCNFSDCOUNT=64` is not carried over'
}

reads_etc_by_default() {
	given
	mkdir -p etc/exports.d
	mv exports etc/exports.d/zfs.exports
	unshare --mount sh -ec 'mount --bind etc /etc
		shardnfsctl migrate >without
		printf "[mountd]\nmanage-gids=y\n" >/etc/nfs.conf
		shardnfsctl migrate >/etc/shardnfs.conf
		shardnfsd --check'
	same "$USUAL" "$(grep '^[a-z]' without)"
	same $'manage-gids = yes\n'"$USUAL" "$(grep '^[a-z]' etc/shardnfs.conf)"
}

carries_every_setting() {
	given '[nfsd]' threads=32 port=12049 'host = 127.0.0.1, ::1' lease-time=30 grace-time=20 \
		udp=y vers2=y vers4.0=n '[mountd]' debug=auth
	migrates 0
	same "$(printf '%s\n' 'threads = 32' 'tcp = yes' 'udp = yes' 'nfs-versions = 2,3,4.1,4.2' \
		'port = 12049' 'bind = 127.0.0.1' 'bind = ::1' 'grace-seconds = 20' \
		'lease-seconds = 30' 'log-level = debug')" "$settings"
	says 'note nfs.conf:2 without `threads`' 'note nfs.conf:6 .* NFSv3 only'
	the_daemon_takes_it
}

versions_and_transports() {
	becomes 'tcp = yes udp = no nfs-versions = 4' vers3=n
	becomes 'tcp = yes udp = yes nfs-versions = 3' vers4=off
	becomes '.* nfs-versions = 3,4.2' vers4=n vers4.2=T
	becomes 'tcp = no udp = yes nfs-versions = 3' tcp=0 udp=1 vers4=no
	becomes 'tcp = yes udp = no nfs-versions = 3,4' udp=n
	says 'warning nfs.conf:2 an NFSv3 client reports its restart over UDP'
}

names_become_numbers() {
	becomes '.* port = 111' port=sunrpc
	becomes '.*bind = 127.0.0.1.*' host=localhost
	says 'note nfs.conf:2 `bind` has the addresses'
}

# shellcheck disable=SC2016,SC1003 # these are nfs.conf's variables and backslashes
the_syntax() {
	local lines
	for lines in ' Threads = 12 ' 'threads=12#3' 'threads=12 ; why' 'threads="12" x' "threads='12'" \
		$'threads=4\nthreads=12' $'threads=12\nthreads=' $'threads=\\\n12' \
		$'threads=12\n# swallows \\\nthreads=4' $'[ NFSD ] x\nthreads=12' \
		$'threads=12\n[nfsd "other"]\nthreads=4' $'threads=$a\n[environment]\na=$B\nb=12' \
		threads=12k; do
		becomes 'threads = 12 .*' "$lines"
	done
}

includes_and_the_directory() {
	given '[nfsd]' threads=1 'include = more/first' lease-time=10 include=-absent include=absent
	mkdir more nfs.conf.d
	printf '%s\n' port=1000 include=second '[mountd]' manage-gids=y >more/first
	echo grace-time=11 >more/second
	printf '[nfsd]\nthreads=%d\n' 9 | tee nfs.conf.d/{9.conf,99.conf.bak,.99.conf}
	printf '[nfsd]\nthreads=%d\n' 10 >nfs.conf.d/10.conf
	migrates 0
	same "manage-gids = yes threads = 10 $(xargs <<<"$USUAL") port = 1000 grace-seconds = 11 \
lease-seconds = 10" "$(xargs <<<"$settings")"
	says 'warning nfs.conf:6 the included file does not exist' 'note more/second:1' \
		'note nfs.conf.d/10.conf:2'
}

as_people_save_it() {
	given
	printf '\xef\xbb\xbf[nfsd]\r\n\r\nlease-time=\\\r\n"30"\r\nvers3=n' >nfs.conf
	migrates 0
	same 'tcp = yes udp = no nfs-versions = 4 lease-seconds = 30' "$(xargs <<<"$settings")"
	says 'warning nfs.conf:1 .* byte-order mark' 'warning nfs.conf:5 .* no newline'
}

lines_that_linux_ignores() {
	given threads=1 '[nfsd]' 'threads: 2' 'threads="3' 'threads=$a' vers3=maybe '[nfsd' threads=4 \
		'[environment]' 'a=$a'
	migrates 0
	same "$USUAL" "$settings"
	says 'warning nfs.conf:1 it is in no' 'warning nfs.conf:3 it is not' \
		'warning nfs.conf:4 the quote' 'warning nfs.conf:5 .* no value' \
		'warning nfs.conf:6 `maybe`' 'warning nfs.conf:7 the `]`' \
		'warning nfs.conf:8 it is in no' 'warning nfs.conf:10 .* no value'
}

settings_without_an_equivalent() {
	given '[exports]' rootdir=/jail '[mountd]' port=20048 ttl=60 '[nfsd]' rdma=y rdma-port=20049 \
		'[lockd]' port=0 '[gssd]' use-gss-proxy=1 '[nsfd]' threads=4
	migrates 1
	same "$USUAL" "$settings"
	says 'error nfs.conf:2 .* real root' 'warning nfs.conf:4 .* share the port' \
		'warning nfs.conf:7 .* no RDMA' 'note nfs.conf:5 `\[mountd\] ttl` has no effect' \
		'note nfs.conf:14 .* does not read this section'
}

impossible_values() {
	given '[nfsd]' threads=5000 port=0 host=absent.invalid lease-time=soon vers3=n vers4=n tcp=n
	migrates 1
	same "$USUAL"$'\nbind = 127.0.0.1' "$settings"
	says 'error nfs.conf:2 .* 1 to 1024' 'error nfs.conf:3 .* no port' \
		'error nfs.conf:4 cannot resolve' 'error nfs.conf:5 .* not "soon"' \
		'error nfs.conf:7 every version' 'error nfs.conf:8 .* without TCP'
	the_daemon_takes_it
}

exports_that_differ() {
	given
	cat >exports <<-'END'
		/a 192.0.2.1 (rw)
		/b 192.0.2.1(sec=krb5:sys) 192.0.2.2(sec=krb5)
		/c -sec=sys,rw 192.0.2.1(ro) 192.0.2.2(async)
		/d 192.0.2.1(sec=sys,sec=none,insecure)
		/e 192.0.2.1(xprtsec=none:tls)
		/f *.example.org @desks localhost(subtree_check)
	END
	mkdir exports.d
	printf '/g 192.0.2.1\r\n\r\n/h 192.0.2.1\r\n' >exports.d/dos.exports
	migrates 1
	says 'error exports:1 a space before' 'warning exports:1 the valid lines below' \
		'warning exports:2 `sec=krb5` denies .* until Kerberos is set up' \
		'warning exports:3 .* after a `-sec=`' 'warning exports:4 `insecure`' \
		'warning exports.d/dos.exports:null Linux can lose' \
		'note exports:6 .* aliases' 'note exports:6 a member of `@desks`' \
		'note exports:6 `localhost`' 'note exports:6 `subtree_check` has no effect'
}

# given_certificates LINE...: exports that demand them, and tlshd.conf with those lines at its end.
given_certificates() {
	given
	echo "$PWD 127.0.0.1(xprtsec=mtls,insecure_locks)" >exports
	shardnfsctl --state-dir 'a #b' tls init
	shardnfsctl --state-dir 'a #b' tls issue lost
	shardnfsctl --state-dir 'a #b' tls revoke lost
	keys="$PWD/a #b/tls"
	printf '%s\n' '[authenticate.client]' x509.certificate=/client.pem '[authenticate.server]' \
		'#x509.crl= <pathname>' "x509.certificate= $keys/server.pem" "$@" >tlshd.conf
}

tlshds_certificates() {
	local carried
	given_certificates
	printf 'x509.%s\n' "private_key=$keys/server-key.pem" "truststore=$keys/ca.pem" \
		"crl = $keys/revoked.pem" >>tlshd.conf
	migrates 0
	says
	carried=$settings
	same "$(printf 'tls-%s\n' cert=server key=server-key ca=ca crl=revoked)" \
		"$(sed -n "s| = \"$keys/\(.*\).pem\"|=\1|p" <<<"$settings")"
	contains "TLS is offered with $keys/server.pem" "$(the_daemon_takes_it 2>&1)"

	mkdir tlshd
	sed '1,2d; s/$/\r/; 3s/^/\xef\xbb\xbf/' tlshd.conf | head -c -2 >tlshd/config
	rm tlshd.conf
	migrates 0
	same "$carried" "$settings"

	rm "$keys/revoked.pem"
	migrates 1
	same "$USUAL" "$settings"
	says 'error tlshd/config:null .*revoked.pem` does not exist' 'warning exports:1 .* until TLS'
}

incomplete_certificates() {
	given_certificates x509.pq.certificate=/pq.pem nonsense
	echo "$PWD 127.0.0.1(xprtsec=mtls)" >exports
	migrates 1
	says 'error tlshd.conf:null .* `x509.private_key` is not set' 'warning exports:1 .* until TLS' \
		'warning tlshd.conf:null `x509.pq.certificate`' 'warning tlshd.conf:null line 7 is not' \
		"note exports:1 .* NFSv3's lock calls"

	given_certificates x509.private_key=pkcs11:id=1
	migrates 1
	contains 'error .* not the absolute path' "$differences"
	echo "x509.private_key=$keys/server-key.pem" >>tlshd.conf
	migrates 0
	says 'warning exports:1 .* until there is an authority' "warning tlshd.conf:null .* system's"
	rm tlshd.conf
	mkdir tlshd.conf
	refuses 'tlshd.conf: Is a directory' exports nfs.conf
}

the_keytab() {
	given '[svcgssd]' principal=nfs/a verbosity=1 '[gssd]'
	echo "keytab-file=$PWD/clients" >>nfs.conf
	touch clients servers
	migrates 0
	same "$USUAL" "$settings"

	echo "$PWD 127.0.0.1(sec=krb5p)" >exports
	migrates 0
	same "keytab = $PWD/clients"$'\n'"$USUAL" "$settings"
	says 'note nfs.conf:2 .* every nfs/ key' 'note nfs.conf:3 .* neither rpc.svcgssd'

	touch /etc/krb5.keytab
	migrates 0
	rm /etc/krb5.keytab
	same "$USUAL" "$settings"
	fails grep denies <<<"$differences"

	mkdir gssproxy
	printf '%s\n' '[service/nfs-server]' '  mechs = krb5' "  cred_store = keytab:$PWD/servers" \
		'  cred_store = ccache:FILE:/x' '[service/other]' '  cred_store = keytab:/other' \
		>gssproxy/24-nfs-server.conf
	migrates 0
	same "keytab = $PWD/servers"$'\n'"$USUAL" "$settings"
	rm servers
	migrates 1
	contains '^error gssproxy/24-nfs-server.conf:null .* does not exist' "$differences"
}

text_stays_text() {
	given '[nfsd]' $'odd\e[2J\xff\rport = 7'
	printf '%s\n' 'x\012port\040=\0407 a' >exports
	migrates 1
	same "$USUAL" "$settings"
	contains 'x\\x0aport = 7' "$differences"
	same "" "$(LC_ALL=C tr -d '[:print:]\n' <printed)"

	given
	mv exports 'my "exports" #1'
	shardnfsctl migrate 'my "exports" #1' nfs.conf >printed
	contains "^$PWD 127" "$(the_daemon_takes_it)"
	touch $'a\nport = 7'
	refuses 'cannot hold the name' $'a\nport = 7' nfs.conf
}

# refuses PATTERN EXPORTS NFS-CONF
refuses() {
	local status=0
	shardnfsctl migrate "$2" "$3" >printed 2>said || status=$?
	same "1 " "$status $(<printed)"
	contains "$1" "$(<said)"
}

unreadable_files() {
	given '[nfsd]' include=nfs.conf include=nfs.conf
	refuses 'include each other' exports nfs.conf
	refuses 'absent: .*No such file' absent nfs.conf
	refuses 'absent: No such file' exports absent
	refuses 'Is a directory' exports .
	printf '\xff\xfe[\0n\0' >wide
	refuses 'save it as UTF-8' exports wide
	printf '[nfsd]\rthreads=4\r' >mac
	refuses 'bare carriage return' exports mac
}

check "Debian's own files give manage-gids and the kernel's versions" debians_files
check "with no arguments it reads /etc" reads_etc_by_default
check "every setting that has an equivalent is carried over" carries_every_setting
check "versions and transports are those of the kernel's server" versions_and_transports
check "a host or service name becomes a number" names_become_numbers
check "quotes, comments, case, continued lines and variables" the_syntax
check "included files and nfs.conf.d are read in Linux's order" includes_and_the_directory
check "CRLF, a byte-order mark and no final newline change no setting" as_people_save_it
check "lines that Linux ignores are named" lines_that_linux_ignores
check "settings without an equivalent are named" settings_without_an_equivalent
check "impossible values are errors, and leave a valid file" impossible_values
check "exports that Linux reads differently are named" exports_that_differ
check "tlshd's certificates are carried over, all or none" tlshds_certificates
check "what is lacking for TLS is named" incomplete_certificates
check "the keytab is carried over if the exports use Kerberos" the_keytab
check "a user's text cannot become a setting" text_stays_text
check "a file that cannot be read is an error, and nothing is printed" unreadable_files
end_tests
