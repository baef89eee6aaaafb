#!/bin/bash
# Builds as on a machine that has neither GnuTLS nor Kerberos, and checks what the programs then say.
# To be quick, it takes over each object of this build that includes no header of theirs.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR source=../support/shell/daemon.sh
source "$(dirname "$0")/../support/shell/daemon.sh"

test_needs_programs make nfs-ls readelf
enter_sandbox "$@"
make_private_etc
mkdir /srv/{plain,tls,kerberos}

full=$SHARDNFS_BUILD
SHARDNFS_BUILD=$SCRATCH/source
headers=(gnutls/{gnutls,x509}.h gssapi/gssapi{,_ext,_krb5}.h krb5.h nfsidmap.h)

hide_the_libraries() {
	local header
	for header in "${headers[@]}"; do
		install -D /dev/stdin "/run/include/$header" <<<'#error this header is not installed'
	done
	install -m 755 /dev/stdin "$SCRATCH/pkg-config" <<-'END'
		#!/bin/sh
		case $* in *gnutls* | *krb5* | *nfsidmap*) exit 1 ;; esac
		exec pkg-config "$@"
	END
}

configure() {
	./configure --disable-dependency-tracking PKG_CONFIG="$SCRATCH/pkg-config" \
		CPPFLAGS=-I/run/include CFLAGS='-O0 -pipe' "$@"
}

# Each object must be newer than its directory's stamp.
take_over_objects() (
	find drc fsal server tools -type d -name .deps -prune -o -type d \
		-exec install -D /dev/null {}/.deps/.dirstamp \; -exec touch {}/.dirstamp \;
	cd "$full"
	find drc fsal server tools -name '*.Po' -size +1 -print0 |
		xargs --null --no-run-if-empty grep -LF "${headers[@]/#/-e/}" |
		sed 's|\.deps/||; s/\.Po$/.o/' |
		tar --create --files-from - --ignore-failed-read |
		tar -C "$SHARDNFS_BUILD" --extract --touch
)

configure_names_the_flag() {
	make -C "$full" distdir distdir="$SHARDNFS_BUILD"
	cd "$SHARDNFS_BUILD"
	contains 'libgnutls28-dev.*--without-tls' "$(fails configure 2>&1)"
	contains 'libkrb5-dev.*--without-kerberos' "$(fails configure --without-tls 2>&1)"
}

builds() {
	local needed
	cd "$SHARDNFS_BUILD"
	configure --without-tls --without-kerberos
	take_over_objects
	make --jobs "$(nproc)"
	needed=$(readelf --dynamic shardnfs{d,ctl,-exportfs,-bench} | grep NEEDED)
	fails grep -E 'gnutls|krb5|nfsidmap' <<<"$needed"
}

the_commands_say_what_is_missing() {
	local words
	for words in init 'issue laptop' 'revoke laptop' list; do
		# shellcheck disable=SC2086 # these are several words
		contains 'configured with --without-tls' "$(fails daemon_control tls $words 2>&1)"
	done
}

the_flags_say_what_is_missing() {
	local check=("$SHARDNFS_BUILD/shardnfsd" --check /srv/plain)
	touch /run/file
	contains '/run/file: .*--without-tls' "$(fails "${check[@]}" --tls-cert /run/file 2>&1)"
	contains '/run/file: .*--without-kerberos' "$(fails "${check[@]}" --keytab /run/file 2>&1)"
}

list() {
	nfs-ls "nfs://127.0.0.1/srv/$1?nfsport=2049&mountport=2049"
}

serves_only_what_needs_neither() {
	printf '/srv/%s\n' 'plain localhost' 'tls localhost(xprtsec=tls:mtls) cert/*' \
		'kerberos localhost(sec=krb5) gss/krb5p' >/etc/exports
	daemon_start --portmap off
	list plain
	fails list tls
	fails list kerberos
	contains 'warning: .*xprtsec=tls:mtls. denies' "$(daemon_log)"
	contains 'warning: .*sec=krb5. denies' "$(daemon_log)"
	daemon_stop
}

hide_the_libraries
check "without a library, configure names its package and the flag" configure_names_the_flag
check "with both flags, every program builds and needs neither library" builds
check "shardnfsctl tls says what is missing" the_commands_say_what_is_missing
check "the daemon's flags say what is missing" the_flags_say_what_is_missing
check "it serves the exports that need neither, and no others" serves_only_what_needs_neither
end_tests
