#!/bin/bash
# Checks that the programs are built with the hardening that docs/security.md lists.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/tap.sh
source "$(dirname "$0")/../support/tap.sh"

is_hardened() {
	local headers
	headers=$(LC_ALL=C readelf --wide --segments --dynamic --dyn-syms "$SHARDNFS_BUILD/$1")
	contains 'FLAGS_1.* PIE' "$headers"
	contains '^ +GNU_RELRO ' "$headers"
	contains 'FLAGS.* BIND_NOW' "$headers"
	contains '^ +GNU_STACK .* RW +0' "$headers"
	contains ' __stack_chk_fail' "$headers"
}

test_needs_programs readelf
for program in shardnfsd shardnfsctl shardnfs-bench; do
	check "$program is position-independent, with full RELRO and a guarded stack" \
		is_hardened "$program"
done
end_tests
