#!/bin/bash
# shardnfs-bench run: its workloads, its clients, and its reports.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/bench.sh"

test_needs_programs ganesha.nfsd rpcbind ss
enter_bench "$@"
BRIEFLY=(--seconds 0.01 --file-size 64K --workload rewrite)

on_its_own_daemon() {
	all_workloads "$@"
	each_measurement '.server_cpu_us_per_op >= 0 and .unmount_ms > 0'
	report_has true '.measurements[0] | .commit_ms >= 0 and .cache_misses > 0'
}

on_a_directory() {
	all_workloads --dir "$EXPORT" --connections 2 --in-flight 2
	each_measurement '.client == "local" and .emulated == [] and .transport == null and
		.unmount_ms == null and .cache_hits == null'
	is_empty "$EXPORT"
}

calls_of() {
	daemon_control stats --json | jq ".procedures.nfs3.$1.calls // 0"
}

# makes_calls COUNT PROCEDURE FLAG...: as the server counts them, in one pass over 100,000 bytes.
makes_calls() {
	local before
	before=$(calls_of "$2")
	bench run --seconds pass --file-size 100000 "${@:3}" "$URL"
	same "$1" $(($(calls_of "$2") - before))
}

settings_reach_the_wire() {
	makes_calls 25 write --workload write --wsize 4K
	makes_calls 50 write --workload write --wsize 4K --connections 2
	makes_calls 5 write --workload write --size 32K --block 35840
	makes_calls 1 commit --workload write
	makes_calls 0 commit --workload write --writes stable
	makes_calls 13 read --workload read
	makes_calls 0 getattr --workload read
	makes_calls 13 getattr --workload read --attr-cache off
	is_empty "$EXPORT"
}

retransmissions_meet_the_cache() {
	bench run --workload write --seconds pass --file-size 80K --in-flight 1 --retransmit 100
	each_measurement '.retransmissions == 10 and .cache_misses == 10 and .cache_hits >= 1'
	bench run --workload create-remove --seconds 0.05 --retransmit 100 --drc off
	each_measurement '.retransmissions > 0 and .cache_hits == 0'
}

what_a_person_waits_for() {
	local before
	before=$(daemon_control stats --json | jq '.procedures.nfs3.readdirplus.calls // 0')
	bench run --workload long-listing --names 500 --seconds 0.001 "$URL"
	(($(daemon_control stats --json | jq .procedures.nfs3.readdirplus.calls) > before + 1))
	bench sweep --workload long-listing,read-beside-write --client builtin,local --nfs-version 3,4.2 \
		--connections 2 --file-size 100K --seconds 0.01 --runs 1 --yes
	each_measurement '.ops_per_second > 0'
	# The writer's bytes are not counted.
	bench run --workload read-beside-write --connections 3 --file-size 80K --seconds pass "$URL"
	each_measurement '(.mb_per_second * 1e6 / .ops_per_second | round) == 8192'
	bench_fails 1 'needs --connections 2 or more' run --workload read-beside-write "$URL"
	bench_fails 1 'no listing with attributes' run --workload long-listing --nfs-version 2 "$URL"
	is_empty "$EXPORT"
}

interrupted_in_a_tree() {
	bench_begin run --workload tree --seconds 600 --connections 2 "$URL"
	eventually compgen -G "$EXPORT/*/*/file-*"
	kill -s INT "$bench_pid"
	bench_ends 1 interrupted
	is_empty "$EXPORT"
}

urls() {
	bench run "${BRIEFLY[@]}" "nfs://[::1]:2049$EXPORT"
	bench run "${BRIEFLY[@]}" --transport udp "nfs://[::1]$EXPORT"
	bench run "${BRIEFLY[@]}" "nfs://localhost$EXPORT?nfsport=2049&mountport=2049"
	each_measurement '.cache_misses == null and has("threads") == false'
	is_empty "$EXPORT"
}

counters_behind_a_url() {
	bench run "${BRIEFLY[@]}" --state-dir "$(daemon_directory)/state" "$URL"
	each_measurement '.cache_misses > 0'
	DAEMON=usual serve --port 2050 --state-dir /var/lib/shardnfs
	bench run "${BRIEFLY[@]}" "${URL/2049/2050}"
	each_measurement '.cache_misses > 0'
	bench run "${BRIEFLY[@]}" "$URL"
	each_measurement '.cache_misses == null'
	DAEMON=usual daemon_stop
}

# There are only some 400 reserved ports, and the export is "secure".
many_mounts() {
	bench run --workload getattr --seconds 0.001 --connections 100 --runs 8 "$URL"
	same "" "$(ss -Htn state time-wait 'sport < :1024')"
}

as_another_user() {
	mkdir /run/bin
	cp "$SHARDNFS_BUILD"/{shardnfs-bench,shardnfsd} /run/bin
	BENCH=(setpriv --reuid 1001 --regid 1001 --clear-groups /run/bin/shardnfs-bench)
	bench run "${BRIEFLY[@]}"
	bench_fails 1 'refuses to mount.*insecure' run "${BRIEFLY[@]}" "$URL"
	bench_fails 1 'takes root' run "${BRIEFLY[@]}" --remount
	DAEMON=open serve --port 2051 -o insecure
	bench run "${BRIEFLY[@]}" "${URL/2049/2051}"
	DAEMON=open daemon_stop
	is_empty "$EXPORT"
}

formats_agree() {
	bench run --seconds 0.01 --file-size 64K --workload write,getattr --runs 2 --csv csv
	contains '^ +workload +ops/s .* unmount ms\* ' "$(<tables)"
	contains '^\* emulated' "$(<tables)"
	report_has "write 1 write 2 getattr 1 getattr 2" '.measurements[] | .workload, .run'
	report_has true '(.machine | test("of memory")) and (.command | test(" --runs 2 "))'
	each_measurement '.["file-size"] == 65536 and
		.emulated == ["read-ahead", "block", "attr-cache", "unmount_ms"]'
	report_has "$(head -n 1 csv | tr -d '\r')" \
		'["target"] + (.measurements[0] | keys_unsorted) | join(",")'
	same 5 "$(grep -c $'\r$' csv)"
	same 1 "$(awk -F , '{ print NF }' csv | sort -u | wc -l)"
	same 1 "$("${BENCH[@]}" run "${BRIEFLY[@]}" --json - | jq '.measurements | length')"
}

paths_are_escaped() {
	local name=$'=cmd|"a",<script>&\n\xe9\e[2J' shown='=cmd|"a",<script>&\x0a\xe9\x1b[2J'
	mkdir "$name"
	bench run "${BRIEFLY[@]}" --dir "$name" --csv csv --html html
	rmdir "$name"
	report_has "$shown" .target
	same "\"'${shown//\"/\"\"}\"" "$(sed -n '2s/,65536,.*//p' csv)"
	grep -Fq '<dd>=cmd|&#34;a&#34;,&#60;script&#62;&#38;\x0a\xe9\x1b[2J</dd>' html
	fails grep -aE $'<script|\xe9|\e' html tables log
	bench_fails 1 'cannot use .*\\x0a\\xe9\\x1b' run --dir "$name"
	mkdir "$name"
	bench run "${BRIEFLY[@]}" --scratch "$name"
	rmdir "$name"
}

# Ganesha needs a real disk for its file handles, and serves MOUNT on a separate port.
against_ganesha() {
	local script
	script="$(declare -f; declare -p BENCH); set -e; with_ganesha_running"
	TMPDIR=$SCRATCH "$SCRATCH/with-ganesha" "$BASH" -c "$script"
}

# UDP is left out, because Ganesha 6.5 then spins and the run never ends.
with_ganesha_running() {
	local url=nfs://127.0.0.1$GANESHA_EXPORT
	mkdir "$OUT" "$OWN"
	all_workloads "$url"
	each_measurement '.server_cpu_us_per_op == null'
	bench run --workload reread --seconds 0.01 --file-size 64K "${url/127.0.0.1/[::1]}"
	bench_fails 1 'no mount for NFSv2' run --nfs-version 2 "$url"
	is_empty "$GANESHA_EXPORT"
}

serve
check "every workload, in NFSv3 over TCP" on_its_own_daemon --connections 2 --batch yes
check_plain "every workload, in NFSv2 over UDP" on_its_own_daemon --nfs-version 2 --transport udp
check "every workload, with --dir" on_a_directory
check_plain "the server sees the calls that the settings ask for" settings_reach_the_wire
check_plain "deliberate retransmissions are counted on both sides" retransmissions_meet_the_cache
check "long listings, and reads beside a write" what_a_person_waits_for
check "an interrupted tree is removed" interrupted_in_a_tree
check "URLs take IPv6, names and ports" urls
check_plain "only the measured daemon's counters are shown" counters_behind_a_url
check_plain "many mounts do not use up the reserved ports" many_mounts
check_plain "it needs no root" as_another_user
check_plain "the table, CSV and JSON agree" formats_agree
check "special characters in paths are escaped in every format" paths_are_escaped
check_plain "every workload, against NFS-Ganesha" against_ganesha
end_tests
