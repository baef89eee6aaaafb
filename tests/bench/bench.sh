# shellcheck shell=bash
# What the tests of shardnfs-bench share. Its standard output goes to $OUT/tables, its standard
# error to $OUT/log, and its JSON to $OUT/json. Its own daemon works under $OWN.

# shellcheck source=tests/support/shell/daemon.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/shell/daemon.sh"

# enter_bench "$@"
enter_bench() {
	test_needs_programs gnuplot jq setpriv
	enter_sandbox "$@"
	# The mounts below hide the machine's daemon and cgroups, and may hide the build too.
	cp "$SHARDNFS_BUILD"/{shardnfs-bench,shardnfsctl,shardnfsd,figures,bare-responder} "$SCRATCH"
	cp "$harness/../../../tools/figures/with-ganesha" "$SCRATCH"
	SHARDNFS_BUILD=$SCRATCH
	mount -t tmpfs -o mode=755 tmpfs /var/lib
	[[ ! -d /sys/fs/cgroup ]] || mount -t tmpfs tmpfs /sys/fs/cgroup
	export OUT=/run/out OWN=/run/own EXPORT=/run/export XDG_STATE_HOME=/run/state
	mkdir -m 777 "$OUT" "$OWN" "$EXPORT" "$XDG_STATE_HOME"
	BENCH=("$SHARDNFS_BUILD/shardnfs-bench")
	export TMPDIR=/run
	cd "$OUT" || return
}

# Like check, but reported as skipped under a sanitizer.
check_plain() {
	if [[ ${SHARDNFS_SANITIZER:-} ]]; then
		skip "$1" "under a sanitizer, it would take too long"
	else
		check "$@"
	fi
}

# serve [FLAG...]: starts a daemon that exports $EXPORT at $URL.
serve() {
	daemon_start --portmap off --locks off -o rw,no_root_squash "$@" "$EXPORT"
}
export URL=nfs://127.0.0.1:2049/run/export

# bench_begin ARGUMENT...: sets $bench_pid. Without env, a background job would ignore SIGINT.
bench_begin() {
	rm -f "$OUT"/{json,log,tables}
	env --default-signal=INT TMPDIR="$OWN" "${BENCH[@]}" --json "$OUT/json" "$@" \
		<<<"${ANSWER:-}" >"$OUT/tables" 2>"$OUT/log" &
	bench_pid=$!
}

# bench_ends STATUS [PATTERN]: it exits so, logs such a line, and leaves nothing under $OWN.
bench_ends() {
	local outcome=0
	wait "$bench_pid" || outcome=$?
	cat "$OUT/log"
	same "$1" "$outcome"
	fails grep -E 'Sanitizer|runtime error' "$OUT/log"
	[[ ! ${2:-} ]] || contains "$2" "$(<"$OUT/log")"
	is_empty "$OWN"
}

bench() {
	bench_begin "$@"
	bench_ends 0
	is_readable "$OUT/tables"
}

# is_readable FILE: it fits in 100 columns, and no table has two columns of one heading.
is_readable() {
	fails grep -E '.{101}' "$1"
	report_has "" '.tables[] | [.columns[].heading] | select(length != (unique | length))'
}

# bench_fails STATUS PATTERN ARGUMENT...
bench_fails() {
	bench_begin "${@:3}"
	bench_ends "$1" "$2"
	fails test -e "$OUT/json"
}

is_empty() {
	same "" "$(ls -A "$1")"
}

# report_has EXPECTED FILTER: what jq makes of the last report, on one line.
report_has() {
	same "$1" "$(jq --raw-output --compact-output "$2" "$OUT/json" | paste -sd ' ')"
}

# each_measurement CONDITION: there are measurements, and all of them meet the condition.
each_measurement() {
	report_has true '.measurements | length > 0'
	report_has "" ".measurements[] | select(($1) | not)"
}

# values_of SETTING EXPECTED
values_of() {
	report_has "$2" "[.measurements[][\"$1\"]] | unique[]"
}

# Every workload that goes to a server, on the target and with the settings given.
all_workloads() {
	local moving=write,rewrite,read,reread,random-read,random-write,read-modify-write,compile
	local others=getattr,lookup,create-remove,listing,tree
	bench run --workload "$moving,$others" --seconds 0.01 --file-size 100K "$@"
	report_has "${moving//,/ } ${others//,/ }" '.measurements[].workload'
	report_has "" '.measurements[:7][] | select(.mb_per_second > 0 | not)'
	each_measurement '.ops_per_second > 0 and 0 < .p50_us and .p50_us <= .p99_us and
		.p99_us <= .worst_us'
}
