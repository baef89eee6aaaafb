#!/bin/bash
# Checks each manual page against its program's --help, and against the keys of the statistics.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

help_of() {
	"$SHARDNFS_BUILD/$1" --help
}

same_flags() {
	same "$(help_of "$1" | grep -oE -- '--[a-z-]+' | cut -c2- | sort -u)" \
		"$(grep -E '^\.(It|Op|Fl) ' "$SHARDNFS_SOURCE/docs/$1".[18] | grep -oE -- ' -[a-z-]+' |
			cut -c2- | sort -u)"
}

same_commands() {
	same "$(help_of shardnfsctl | awk '/^  [a-z]/ { print $1 }')" \
		"$(awk '/^\.Sh STAT/ { exit } /^\.It Cm/ { print $3 }' "$SHARDNFS_SOURCE/docs/shardnfsctl.8")"
}

names_every_statistic() {
	local key keys
	local labels='bucket|client|disk|export|length|operation|procedure|program|resource'
	keys=$(cd "$SHARDNFS_SOURCE/server" &&
		cat admin/stats*.c base/counters.h | grep -oE '"[a-z_]+"' | tr -d '"' |
		grep -vxE "$labels|epoch|off|other|re|sharded|single")
	contains early_evictions "$keys"
	for key in $keys; do
		contains "Cm .*\b$key\b" "$(<"$SHARDNFS_SOURCE/docs/shardnfsctl.8")"
	done
}

check "shardnfsd's page has the flags of its --help" same_flags shardnfsd
check "shardnfsctl's page has the flags of its --help" same_flags shardnfsctl
check "shardnfs-exportfs's page has the flags of its --help" same_flags shardnfs-exportfs
check "shardnfs-bench's page has the flags of its --help" same_flags shardnfs-bench
check "shardnfsctl's page has its commands" same_commands
check "shardnfsctl's page names every statistic" names_every_statistic
end_tests
