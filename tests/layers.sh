#!/bin/bash
# Holds every #include to the table of layers below.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

# Each layer may include itself, the C library, and what its row names. "sockets" is the part of
# the C library that deals with networks; "utilities" are the libraries that belong to no layer.
protocol="drc fsal base xdr rpc exports handles state ops protocols/common tirpc sockets utilities"
protocols=$(echo protocols/{mount,nfs2,nfs3,nfs4,nfsacl,nlm,nsm,portmap,rquota})
declare -A may_include=(
	[drc]="xxhash"
	[fsal]="utilities"
	[server/base]="sockets utilities"
	[server/xdr]="tirpc"
	[server/rpc]="base xdr drc tirpc kerberos utilities"
	[server/net]="base xdr rpc tirpc sockets libevent gnutls utilities"
	[server/exports]="base fsal sockets utilities"
	[server/handles]="base fsal exports utilities"
	[server/state]="base fsal sockets utilities"
	[server/ops]="base fsal exports handles state utilities"
	[server/protocols/common]="base xdr rpc drc fsal exports handles state ops tirpc utilities"
	[server/protocols/mount]=$protocol
	[server/protocols/nfs2]=$protocol
	[server/protocols/nfs3]=$protocol
	[server/protocols/nfs4]=$protocol
	[server/protocols/nfsacl]="$protocol protocols/nfs2 protocols/nfs3"
	[server/protocols/nlm]=$protocol
	[server/protocols/nsm]=$protocol
	[server/protocols/portmap]=$protocol
	[server/protocols/rquota]=$protocol
	[server/daemon]="$protocol $protocols net"
	[server/admin]="$protocol $protocols net daemon libevent"
	[server/main.c]=anything
	[tools]="exports base xdr rpc net drc tirpc sockets libevent ncurses gnutls fuse utilities"
	[tests]=anything
)

layer_of() {
	case $1 in
	server/protocols/*/*) echo "${1%"/${1#server/protocols/*/}"}" ;;
	server/*/*) echo "${1%"/${1#server/*/}"}" ;;
	server/*) echo "$1" ;;
	*) echo "${1%%/*}" ;;
	esac
}

# library_of HEADER: the names by which a row can allow it.
library_of() {
	case $1 in
	sys/socket.h | sys/un.h | net/* | netinet/* | arpa/* | netdb.h | ifaddrs.h) echo sockets ;;
	rpc/* | rpcsvc/* | netconfig.h) echo tirpc ;;
	fuse3/*) echo fuse ;;
	event2/*) echo libevent ;;
	gnutls/*) echo gnutls ;;
	gssapi/* | krb5.h | nfsidmap.h) echo kerberos ;;
	curses.h | ncurses.h) echo ncurses ;;
	xxhash.h | xxh_*.h) echo xxhash utilities ;;
	sodium.h | sodium/* | jansson.h | jemalloc/* | lmdb.h | acl/* | ini.h) echo utilities ;;
	sys/* | linux/* | std*.h) echo libc ;;
	*) if [[ $c_library == *[[:space:]]"${1%.h}"[[:space:]]* ]]; then echo libc; fi ;;
	esac
}

c_library="
	assert byteswap ctype dirent dlfcn endian err errno fcntl float fnmatch ftw getopt glob grp
	inttypes langinfo libgen limits locale malloc math mntent paths poll pthread pwd regex sched
	search semaphore signal spawn string strings sysexits syslog termios threads time unistd
	wchar wctype
"

# allows LAYER INCLUDE, where INCLUDE has its quotes or angle brackets.
allows() {
	local row=" ${may_include[$1]} ${1#server/} libc " header=${2:1:-1} names name
	[[ $header != *..* ]] || return
	[[ $row != *" anything "* && $header != drc/counted_mutex.h ]] || return 0
	case $2 in
	\"*/*\") names=$(layer_of "$header") ;;
	\<*\>) names=$(library_of "$header") ;;
	*) return 1 ;;
	esac
	for name in $names; do
		[[ $row != *" ${name#server/} "* ]] || return 0
	done
	return 1
}

c_files() {
	find . \( -name '.?*' -o -name 'shardnfs-*' -type d \) -prune -o \
		-path './*/*.[ch]' -printf '%P\n' | sort
}

includes_of() {
	sed -En 's/^\s*#\s*include\s*(\S+).*/\1/p' "$1"
}

# violations TOP: one line for each.
violations() (
	cd "$1"
	for file in $(c_files); do
		layer=$(layer_of "$file")
		if [[ ! -v may_include[$layer] ]]; then
			echo "$file: $layer has no row in the table"
			continue
		fi
		for include in $(includes_of "$file"); do
			allows "$layer" "$include" || echo "$file: may not include $include"
		done
	done
)

the_source_keeps_to_its_layers() {
	local top
	top=$(dirname "$0")/..
	contains '^server/main.c$' "$(cd "$top" && c_files)"
	violations "$top" | fails grep .
}

# verdict_is EXPECTED FILE LINE: about a tree that holds only that.
verdict_is() {
	local tree verdict
	tree=$(mktemp -d)
	mkdir -p "$tree/${2%/*}"
	echo "$3" >"$tree/$2"
	verdict=$(violations "$tree")
	rm -r "$tree"
	same "$1" "$verdict"
}

accepts() {
	check "accepts $2 in $1" verdict_is "" "$1" "#include $2"
}

refuses() {
	check "refuses $2 in $1" verdict_is "$1: may not include $2" "$1" " # include $2 /* why */"
}

check "the source keeps to its layers" the_source_keeps_to_its_layers
accepts server/protocols/nfs3/a.c '"server/ops/a.h"'
accepts fsal/posix/a.c '"drc/counted_mutex.h"'
refuses fsal/posix/a.c '"drc/drc.h"'
refuses server/protocols/nfs3/a.c '"server/protocols/mount/a.h"'
refuses server/protocols/nfs3/a.h '"server/net/a.h"'
refuses server/protocols/nfs3/a.c '<server/net/a.h>'
refuses server/protocols/nfs3/a.c '"server/protocols/nfs3/../net/a.h"'
refuses server/rpc/a.c '<sys/socket.h>'
refuses server/rpc/a.c '<event2/event.h>'
refuses drc/a.c '<sodium.h>'
refuses drc/a.c '<unheard_of.h>'
check "refuses a directory that has no row" \
	verdict_is "server/new/a.c: server/new has no row in the table" server/new/a.c ""
end_tests
