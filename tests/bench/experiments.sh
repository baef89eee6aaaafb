#!/bin/bash
# shardnfs-bench compare, sweep and tune, at their smallest sizes.
# shellcheck disable=SC2317,SC2016 # check calls the tests, and jq has variables of its own
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/bench.sh"

enter_bench "$@"
TINY=(--quick --seconds 0.002 --file-size 128K --runs 1)

# has_charts CAPTION...: the page has a drawn chart for each, and loads nothing from outside.
has_charts() {
	local caption
	for caption; do
		grep -Eq "<figcaption>[^<]*${caption}[^<]*</figcaption><svg" html
	done
	fails grep -E '<script|src=|href="[^#]|href='\''[^#d]' html
}

# charts_beside TITLE: the captions of the charts in the section of that table.
charts_beside() {
	sed -n "/<h2>$1/,/<\/section>/p" html | grep -o '<figcaption>[^<]*' | cut -d '>' -f 2 |
		paste -sd ';'
}

compare_quickly() {
	bench compare --quick --seconds 0.002 --runs 3 --drc-max-bytes 256K --html html --csv csv
	report_has "4 3 3" '.tables[].rows | length'
	report_has "20 200 500 auto" '.conclusions[].drc_hash_size'
	report_has "" '.conclusions[] | select((0 < .low and .low <= .ratio and .ratio <= .high and
		.faster == (if .low >= 1.03 then "sharded"
			elif .high <= 1 / 1.03 then "single" else "neither" end)) | not)'
	report_has true '[.conclusions[].ratio] == [.tables[0].rows[].ratio]'
	report_has true '[.measurements[:6][].ops_per_second] as $m | .conclusions[0].ratio as $ratio |
		$m[3] * $m[4] * $m[5] / $m[0] / $m[1] / $m[2] / pow($ratio; 3) - 1 | fabs < 1e-4'
	values_of connections "1 2 8 32"
	values_of threads "1 4 16 64"
	# The cache holds 819 WRITEs, so it was full even though the runs are so short.
	each_measurement '.["drc-hash-size"] != 20 or .chain_length > 30'
	contains '^(On this machine|With a hash size of)' "$(head -n 1 tables)"
	contains '<h1>Conclusion</h1>' "$(sed '/<h2>/,$d' html)"
	same 'ops/s by drc-hash-size, with 95% intervals;lock wait ms/s by drc-hash-size, with 95% intervals' \
		"$(charts_beside 'By hash size')"
	contains '^ops/s by connections.*;lock wait ms/s by connections' "$(charts_beside 'By clients')"
	contains ',lock_wait_ms,not_carried,emulated,cache,' "$(head -n 1 csv)"
}

compare_in_full() {
	local drc3='.tables[] | select(.title | startswith("As for drc3"))'
	bench compare --seconds 0.002 --file-size 128K --runs 1 --connections 2 --threads 2,4 \
		--drc-max-bytes 256K --html html
	report_has "8 2 2 2 2 2 24 24" '.tables[].rows | length'
	report_has "20 200 500 auto" '.conclusions[].drc_hash_size'
	report_has '["sharded",200] ["single",500]' \
		'[.measurements[-96:-48][] | [.drc, .["drc-hash-size"]]] | unique[]'
	report_has '["all","stable",8192] ["all","stable",1048576]' \
		'[.measurements[-96:][] | [.["drc-scope"], .writes, .block]] | unique[]'
	report_has "within the noise" '[.tables[].rows[].verdict] | unique[]'
	report_has "" '.tables[].rows[] | select(.sharded / .single / .ratio - 1 | fabs > 1e-5)'
	report_has true "$drc3"' | .rows[0] | .single_cpu_us_per_op >= 0 and
		.sharded_lock_wait_ms >= 0 and .single_spread == "0%"'
	report_has true '.tables[0].rows[0].single == .measurements[0].ops_per_second'
	contains "too few or too uneven.*conclusions are for the last" "$(paste -sd ' ' tables)"
	contains "FreeBSD's drc3 patch" "$(paste -sd ' ' tables)"
	same 'ops/s by workload, for block 8K, as the mean over the other settings' \
		"$(charts_beside 'As for drc3' | cut -d ';' -f 1)"
	has_charts 'for block 1M'
}

# With runs this short, the intervals stay wide. One run gives none at all.
adds_runs() {
	bench sweep --workload getattr --connections 1,2 --seconds 0.002 --budget 60
	report_has true '.tables[0].rows | map(.runs >= 3) | all'
	report_has "1 2" '.tables[0].rows[].rank'
	report_has true '.tables[0].rows[0].connections as $best | .summary[0] |
		startswith("The best of 2 is connections=\($best). ")'
}

# On every processor, a loop that does nothing else.
names_a_busy_machine() {
	local hogs=()
	while ((${#hogs[@]} < $(nproc))); do
		timeout 60 sh -c 'while :; do :; done' &
		hogs+=($!)
	done
	bench_begin sweep "${TINY[@]}" --workload getattr --connections 1,2
	eventually test -s json
	kill "${hogs[@]}"
	bench_ends 0
	contains '^This machine was busy with other work' "$(<tables)"
}

# The kernel's counts of processor time are replaced with ones that never move.
leaves_an_idle_machine_alone() {
	cp /proc/stat stat
	mount --bind stat /proc/stat
	bench sweep "${TINY[@]}" --workload getattr --connections 1,2
	umount /proc/stat
	report_has "0 1" '.other_work, (.summary | length)'
}

sweep_server() {
	bench sweep server "${TINY[@]}" --drc-max-bytes 256K --html html
	report_has "$(seq -s ' ' 32)" '.tables[0].rows[].rank'
	report_has true '[.tables[0].rows[].mb_per_second] | . == (sort | reverse)'
	values_of threads "1 4 16 64"
	values_of drc-hash-size "20 200 500 auto"
	values_of drc "sharded single"
	each_measurement '.cache_misses > 0'
	has_charts 'ops/s by threads' 'p99 us by threads' 'ops/s by drc-hash-size'
	same 4 "$(grep -c '<figure>' html)"
}

sweep_client() {
	bench sweep client --quick --file-size 64K,128K --workload read --in-flight 4 --runs 1
	report_has 48 '.measurements | length'
	values_of read-ahead "1 4"
	values_of retry "hard soft"
	each_measurement '(.not_carried != "") == (.transport == "udp" and .size == 65536)'
	contains '^The best 20 of 24: read, on a file of 128K$' "$(<tables)"
	contains ' read-ahead\* .* unmount ms\*' "$(paste -sd ' ' tables)"
	report_has "true true" '.tables[] | [.rows[:20][].mb_per_second] | . == (sort | reverse)'
}

sweep_transport() {
	bench sweep transport "${TINY[@]}" --html html
	values_of size "1024 8192 32768 65536"
	report_has '["builtin","tcp"] ["builtin","udp"] ["local",null]' \
		'[.measurements[] | [.client, .transport]] | unique[]'
	same 4 "$(grep -A 1 'udp .* 64K' tables | grep -c 'not carried: .* at most 32K')"
	same 4 "$(grep -c 'not carried: ' html)"
	has_charts 'MB/s by size'
}

sweep_blocks() {
	bench sweep blocks --quick --file-size 128K --workload write --budget 1
	values_of block "8192 32768 35840 65536 75368"
	values_of max-xfer 32768
	report_has true '.tables[0].rows | map(.runs >= 10) | all'
	report_has true '([.measurements[] | select(.block == 8192).ops_per_second] | add / length) /
		(.tables[0].rows[] | select(.block == "8K").mean) - 1 | fabs < 1e-5'
}

sweep_versions() {
	bench sweep versions "${TINY[@]}"
	report_has 32 '[.measurements[] | [.["nfs-version", "transport", "threads", "attr-cache"]]] |
		unique | length'
	values_of nfs-version "2 3 4.1 4.2"
	each_measurement 'if .["nfs-version"] > 4 and .transport == "udp"
		then .not_carried | test("UDP") else .ops_per_second > 0 end'
}

# No cgroup can be made here. mounted.sh tests a real limit, in a virtual machine.
sweep_memory() {
	bench sweep memory --quick --file-size 1M --runs 1
	values_of memory "50331648 free"
	each_measurement 'if .memory == "free" then .ops_per_second > 0
		else .not_carried | test("no cgroup limit") end'
}

sweeps_elsewhere() {
	serve
	bench sweep versions "${TINY[@]}" --workload read "$URL"
	report_has 16 '.measurements | length'
	bench sweep blocks "${TINY[@]}" "$URL"
	values_of size 32768
	bench sweep blocks "${TINY[@]}" --dir "$EXPORT"
	values_of client local
	is_empty "$EXPORT"
	daemon_stop
}

has_results() {
	[[ $(find "$XDG_STATE_HOME" -type f -size +0) ]]
}

has_started() {
	[[ $(find "$OWN" -name data-0 2>/dev/null) ]]
}

asks_first() {
	local flags=(sweep --seconds 600 --workload reread --file-size "64K,128K")
	ANSWER=n bench_fails 1 'not begun' "${flags[@]}"
	contains '2 measurements, which will write about .*B and take about 30 min' "$(<log)"
	contains 'give --yes' "$(fails "${BENCH[@]}" "${flags[@]}" 2>&1 </dev/null)"
	is_empty "$XDG_STATE_HOME/shardnfs-bench"
	ANSWER=y bench_begin "${flags[@]}"
	eventually has_started
	kill -s INT "$bench_pid"
	bench_ends 1 'Go on\?.*interrupted'
}

resumes() {
	local flags=(sweep "${TINY[@]}" --transport "tcp,udp" --workload getattr "$URL") kept
	serve --tcp
	bench_fails 1 'goes on from here' "${flags[@]}"
	daemon_stop
	kept=$(od -An -tf8 -N8 "$XDG_STATE_HOME"/shardnfs-bench/*)
	serve
	bench "${flags[@]}"
	daemon_stop
	contains 'resuming after 1 ' "$(<log)"
	values_of transport "tcp udp"
	report_has true ".measurements[0].ops_per_second / $kept - 1 | fabs < 1e-5"
	is_empty "$XDG_STATE_HOME/shardnfs-bench"
}

starts_afresh() {
	local flags=(sweep --seconds "0.01,600" --workload getattr --file-size 64K)
	bench_begin "${flags[@]}" --yes
	eventually has_results
	kill -s INT "$bench_pid"
	bench_ends 1 'goes on from here'
	fails grep 'Go on' log
	ANSWER=n bench_fails 1 ' 1 measurements' "${flags[@]}"
	ANSWER=n bench_fails 1 ' 2 measurements' "${flags[@]}" --fresh
	is_empty "$XDG_STATE_HOME/shardnfs-bench"
}

tune() {
	bench tune --budget 1 --runs 1 --file-size 64K --drc-max-bytes 4K --html html
	report_has "auto 1 2 4 8 16 32 64" '.tables[0].rows[].threads'
	report_has "auto 20 200 2000 8192 131072" '.tables[1].rows[]["drc-hash-size"]'
	report_has true '[.tables[1].rows[].threads] - [.settings.threads] == []'
	contains '^Keep threads at the default, auto: there were too few runs' "$(head -n 1 tables)"
	sed -n '/^# For/,$p' tables >settings
	report_has "$(tail -n 2 settings | paste -sd ' ')" \
		'.settings | to_entries[] | "\(.key) = \(.value)"'
	"$SHARDNFS_BUILD/shardnfsd" --config settings --check "$EXPORT"
	has_charts 'ops/s by threads' 'ops/s by drc-hash-size'
}

tune_without_the_cache() {
	bench tune --budget 1 --runs 1 --workload getattr --threads 2,auto
	report_has "auto 2" '.tables[0].rows[].threads'
	report_has "auto auto" '.settings[]'
	contains '^# The hash size was not searched' "$(<tables)"
}

# The client checks every byte that it reads, and every status.
figures_limit() {
	local table
	table=$(cd "$SHARDNFS_BUILD" && ./figures limit 0.005)
	same 14 "$(grep -c '^| .* | [1-9][0-9]* | [0-9.]* | [1-9][0-9]* | [0-9.]* | \*\*' <<<"$table")"
	contains '^| GETATTR 1x1, no polling |' "$table"
}

figures_tls() {
	local table
	table=$(cd "$SHARDNFS_BUILD" && ./figures tls 0.01)
	contains '^| GETATTR 1x1 | [1-9][0-9]* | [0-9.]* | [1-9]' "$table"
	contains '^| Drops the bytes unread | [1-9][0-9]* | [1-9]' "$table"
}

figures_builds() {
	local table
	printf '#!/bin/sh\necho started >>other.log\nexec "%s" "$@"\n' "$SHARDNFS_BUILD/shardnfsd" >other
	chmod +x other
	table=$("$SHARDNFS_BUILD/figures" builds "$PWD/other" 'GETATTR 1x1')
	same 4 "$(wc -l <<<"$table")"
	contains '^\| GETATTR 1x1, NFSv4.2( \| [0-9.]+){4} \| \*\*[0-9.]+\*\* \([0-9.]+ to [0-9.]+\) \|$' "$table"
	same $'started\nstarted' "$(<other.log)"
	contains 'no row has' "$(fails "$SHARDNFS_BUILD/figures" builds ./other WALK 2>&1)"
	contains 'not the path of a program' "$(fails "$SHARDNFS_BUILD/figures" builds ./none 2>&1)"
}

check "compare --quick leads with its conclusions" compare_quickly
check "compare in full also has the drc3 experiment" compare_in_full
check_plain "an uncertain result gets more runs" adds_runs
check_plain "a machine that is busy with other work is named" names_a_busy_machine
check_plain "an idle machine is not" leaves_an_idle_machine_alone
check_plain "sweep server" sweep_server
check_plain "sweep client" sweep_client
check_plain "sweep transport" sweep_transport
check_plain "sweep blocks" sweep_blocks
check_plain "sweep versions" sweep_versions
check_plain "sweep memory, where no limit can be set" sweep_memory
check_plain "named sweeps leave another server's settings alone" sweeps_elsewhere
check_plain "a long sweep asks first" asks_first
check "a sweep resumes after a failure" resumes
check_plain "a sweep resumes after Ctrl-C, unless --fresh is given" starts_afresh
check "tune prints settings that the daemon takes" tune
check_plain "tune says when the hash size cannot matter" tune_without_the_cache
check_plain "figures builds compares this daemon with another" figures_builds
check_plain "figures tls compares TLS with the clear and with the cipher" figures_tls
check_plain "figures limit runs every row against the bare responder" figures_limit
end_tests
