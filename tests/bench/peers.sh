#!/bin/bash
# The benchmarks of tools/measure that need another server, at their smallest.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../support/tap.sh"

source_tree=$(realpath "$(dirname "$0")/../..")
figures=$source_tree/tools/figures
unpack=$source_tree/tests/support/shell/unpack-debian-13

skip_if_sanitized "they would take too long"
test_needs root test "$EUID" = 0
test_needs "an x86-64 machine" test "$(uname -m)" = x86_64
test_needs_programs rpcbind qemu-system-x86_64
cd "$SHARDNFS_BUILD"

beside_ganesha_on_a_spinning_disk() {
	local table
	GANESHA_ROOT=$("$unpack" ganesha nfs-ganesha-vfs)
	export GANESHA_ROOT
	table=$("$figures/with-spinning-disk" "$figures/with-ganesha" ./figures waits 0.01 'Cold read')
	contains '^\| Cold read .*MiB/s \| 3( \| [1-9][0-9.]*){4} \| \*\*' "$table"
	# The simulated disk cannot be read faster than 143 MiB/s, and the page cache would be.
	same "" "$(awk -F '|' 'NR > 2 && ($4 > 143 || $6 > 143)' <<<"$table")"
}

beside_the_kernels_server() {
	local root
	root=$("$unpack" kernel-server nfs-kernel-server)
	contains '^\| GETATTR 1x1 \| [1-9][0-9]* \| [1-9][0-9]* \| \*\*' \
		"$("$figures/in-guest" "$root" ./figures kernel 0.01 'GETATTR 1x1')"
}

check "figures waits runs beside Ganesha 6 on the simulated disk" beside_ganesha_on_a_spinning_disk
check "figures kernel runs beside the kernel's server in a guest" beside_the_kernels_server
end_tests
