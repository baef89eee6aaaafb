#!/bin/bash
# Checks the bash completion against the programs' own flags and commands.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source=tests/support/tap.sh
source "$(dirname "$0")/../support/tap.sh"

PATH=$(realpath "$SHARDNFS_BUILD"):$PATH
source=$(realpath "$SHARDNFS_SOURCE")

# offered LINE: what a Tab at its end offers, in order of name.
offered() {
	# shellcheck disable=SC2016 # for the inner shell, which is as lax as a user's
	COMP_LINE=$1 COMP_POINT=${#1} bash -c \
		'source "$0"; _shardnfs "$1" "$2"; printf "%s\n" "${COMPREPLY[@]}"' \
		"$source/tools/packaging/completion.bash" "${1%% *}" "${1##*[ =:]}" | sort | xargs
}

# offers LINE [WORD...]
offers() {
	same "$(printf '%s\n' "${@:2}" | sort | xargs)" "$(offered "$1")"
}

# offers_every_flag PROGRAM [COMMAND...]
offers_every_flag() {
	local command flags=()
	for command in "${2-}" "${@:3}"; do
		flags+=("$(offered "$1 ${command:+$command }--")")
	done
	same "$("$1" --help | grep -oE -- '--[a-z-]+' | sort -u | xargs)" \
		"$(tr ' ' '\n' <<<"${flags[*]}" | sort -u | xargs)"
}

offers_values() {
	offers "shardnfsd --portmap " auto builtin rpcbind off
	offers "shardnfsd --tcp --drc s" sharded single
	offers "shardnfsd --drc-scope=" changes all
	offers "shardnfsd --locks=t" take-over
	offers "shardnfsd -n " auto
	offers "shardnfsd --threads " auto
	offers "shardnfsd --port "
	offers "shardnfsd --allow la" lan
	offers "shardnfsd --options "
	offers "shardnfsd --le" --lease-seconds
	offers "shardnfsd --lease-seconds "
	offers "shardnfsd --delegations " auto on off
	offers "shardnfsd --nfs-versions " 2 3 4 4.0 4.1 4.2
	offers "shardnfsd --nfs-versions=3,4." 3,4.0 3,4.1 3,4.2
	offers "shardnfs-bench run --nfs-version 4" 4.1 4.2
	offers "shardnfs-bench run --workload random" random-read random-write
}

offers_paths() {
	cd "$source"
	offers "shardnfsd --exports docs/exp" docs/exports.md
	offers "shardnfsd --state-dir docs/"
	offers "shardnfsd -t tests/ins" tests/install
	offers "shardnfsd --bind ::1 tests/ins" tests/install
	offers "shardnfsctl why 2001:db8::7 tests/ins" tests/install
	offers "shardnfsctl migrate --json README docs/exp" docs/exports.md
	offers "shardnfs-bench tune --scratch tests/ins" tests/install
}

offers_commands() {
	same "$(awk '/^\.Sh STAT/ { exit } /^\.It Cm/ { print $3 }' "$source/docs/shardnfsctl.8" |
		sort | xargs)" "$(offered "shardnfsctl ")"
	offers "shardnfsctl --state-dir stats re" reload restart
	offers "shardnfsctl locks " clear
	offers "shardnfsctl tls " init issue revoke list
	offers "shardnfsctl tls list --j" --json
	offers "shardnfsctl tls issue --j"
	offers "shardnfsctl reload "
	offers "shardnfsctl reload --j"
	offers "shardnfsctl restart "
	offers "shardnfs-bench " run compare sweep tune
	offers "shardnfs-bench sweep --runs 3 ve" versions
}

offers_live_settings() {
	same "$(awk -F '"' '/^\t\{ "/ { name = $2 } /\.live = true/ { print name }' \
		"$source/server/base/settings.c" | sort | xargs)" "$(offered "shardnfsctl set ")"
	offers "shardnfsctl set drc " sharded single off
	offers "shardnfsctl set --save drc " sharded single off
	offers "shardnfsctl set log-level w" warning
}

check "every flag of shardnfsd is offered" offers_every_flag shardnfsd
check "every flag of shardnfsctl is offered" offers_every_flag shardnfsctl stats set
check "every flag of shardnfs-bench is offered" offers_every_flag shardnfs-bench run
check "a flag's values are offered" offers_values
check "files and directories are offered where they fit" offers_paths
check "commands and their words are offered" offers_commands
check "set is offered the live settings and their values" offers_live_settings
end_tests
