#!/bin/bash
# shardnfs-bench when things go wrong: it names the cause, and leaves nothing behind.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/bench.sh"

enter_bench "$@"
ENDLESSLY=(--seconds 600 --file-size 64K)

usage_errors() {
	local pattern words
	while IFS=: read -r pattern words; do
		read -ra words <<<"$words"
		bench_fails 2 "$pattern" "${words[@]}"
	done <<-END
		name a command:
		no command "walk":walk
		no flag --fast:run --fast
		--size needs a value:run --size
		takes auto, or 512 to 1M:run --size 2M
		--seconds takes:run --seconds nan
		takes one of tcp.udp, not "":sweep --transport tcp,
		run takes one value:run --threads 1,2
		is no URL:run server:/srv
		is no port:run nfs://127.0.0.1:65536/srv
		not "version":run $URL?version=3
		one word too many:compare $URL
		only on a daemon of the benchmark's own:run --threads auto $URL
		an option of the mount:run --transport tcp --dir $EXPORT
		only for the built-in client:run --retransmit 5 --dir $EXPORT
		measures no server:run --workload cache-alone $URL
		no sweep "all":sweep all
		name a sweep:sweep
		compare sets --drc itself:compare --drc off
		give --budget:tune --seconds 1
		two reports:run --csv - --json -
	END
}

cannot_start() {
	bench_fails 1 'cannot reach .* port 2050, over TCP' run "${URL/2049/2050}"
	bench_fails 1 'cannot reach .* port 2050, over UDP' run --transport udp "${URL/2049/2050}"
	bench_fails 1 'refuses to mount /run:' run "${URL%/*}"
	bench_fails 1 'NFSv2 over TCP carries at most 8K' run --nfs-version 2 --size 16K "$URL"
	bench_fails 1 'name another with --scratch' run --scratch /run/none
	bench_fails 1 'on no NFS mount' run --remount --dir "$EXPORT"
	bench_fails 1 'cannot write /run/none/csv' run --csv /run/none/csv
	BENCH=(env PATH=/run/none "${BENCH[@]}")
	bench_fails 1 'needs gnuplot' run --html html
	is_empty "$EXPORT"
}

output_is_lost() {
	local briefly=(run --dir "$EXPORT" --workload getattr --seconds 0.001)
	bench_fails 1 'cannot write /dev/full' "${briefly[@]}" --csv /dev/full
	contains 'cannot write the tables' "$(fails "${BENCH[@]}" "${briefly[@]}" 2>&1 >/dev/full)"
}

too_little_space() {
	local small=$EXPORT/small flags=(run --workload "write,read" --file-size 8M --connections 2)
	mkdir "$small"
	mount -t tmpfs -o size=40M tmpfs "$small"
	DAEMON=small EXPORT=$small serve --port 2050
	bench_fails 1 'needs 48.* of free space, and there is 40' "${flags[@]}" --dir "$small"
	bench_fails 1 'there is 40' "${flags[@]}" "${URL/2049/2050}/small"
	bench_fails 1 'there is 40' "${flags[@]}" --nfs-version 2 "${URL/2049/2050}/small"
	bench_fails 1 'of free space' "${flags[@]}" --scratch "$small"
	is_empty "$small"
	DAEMON=small daemon_stop
	umount "$small"
	rmdir "$small"
}

# has_data DIRECTORY: a benchmark's file below it has been written to its end. Sets $data.
has_data() {
	data=$(find "$1" -name data-0 -size 64k 2>/dev/null) || true
	[[ $data ]]
}

# interrupted SIGNAL DIRECTORY [TARGET...]: sends the signal while files are being created.
interrupted() {
	bench_begin run "${ENDLESSLY[@]}" --workload compile "${@:3}"
	eventually has_data "$2"
	kill -s "$1" "$bench_pid"
	bench_ends 1 interrupted
	is_empty "$2"
	fails grep -qa "$OWN/" /proc/[0-9]*/cmdline
}

# The lowest bit of the SigIgn mask stands for SIGHUP.
under_nohup() {
	BENCH=(nohup "${BENCH[@]}")
	bench_begin run "${ENDLESSLY[@]}" --workload reread --dir "$EXPORT"
	eventually has_data "$EXPORT"
	contains '^SigIgn:.*[13579bdf]$' "$(<"/proc/$bench_pid/status")"
	kill -s TERM "$bench_pid"
	bench_ends 1 interrupted
}

corrupt() {
	printf 'spoilt bytes' | dd of="$data" bs=1 seek=40000 conv=notrunc status=none
}

# A late WRITE of the file's first contents may undo the damage, so it is done on every call.
is_noticed() {
	! has_data "$EXPORT" || corrupt || true
	grep -q mismatch "$OUT/log"
}

mismatch() {
	bench_begin run "${ENDLESSLY[@]}" --workload reread "$@"
	eventually is_noticed
	bench_ends 1 'data mismatch: file 0 .* at offset 400(0.|1[01])$'
	is_empty "$EXPORT"
}

has_served() {
	daemon_control stats --json | jq -e ".procedures.nfs3.$1.calls > 100" >/dev/null
}

# under_way PROCEDURE FLAG...: starts a run on a restarted daemon, and waits for such calls.
under_way() {
	daemon_stop
	daemon_start_again
	bench_begin run "${ENDLESSLY[@]}" "${@:2}" "$URL"
	eventually has_served "$1"
}

hard_outlives_a_restart() {
	under_way read --workload read "$@"
	daemon_kill
	daemon_start_again
	eventually has_served read
	kill -s INT "$bench_pid"
	bench_ends 1 interrupted
	is_empty "$EXPORT"
}

unstable_data_is_lost() {
	under_way write --workload rewrite
	daemon_kill
	daemon_start_again
	bench_ends 1 'the server has restarted'
	is_empty "$EXPORT"
}

server_dies() {
	under_way read --workload reread --retry soft
	daemon_kill
	bench_ends 1 'lost the server at 127.0.0.1, port 2049'
	contains "the scratch directory $(ls "$EXPORT") is left in $EXPORT" "$(<log)"
	rm -r "${EXPORT:?}"/shardnfs-bench-*
	daemon_start_again
}

# After SIGSTOP the daemon's socket still takes calls, but none is answered.
soft_gives_up() {
	local pid
	under_way read --workload reread --retry soft --timeout 0.1 --transport udp
	pid=$(<"$(daemon_directory)/pid")
	kill -s STOP "$pid"
	eventually grep -q 'did not answer' log
	kill -s CONT "$pid"
	bench_ends 1 'a call that was sent 4 times'
	is_empty "$EXPORT"
}

serve
check_plain "a usage error is explained, with status 2" usage_errors
check "it says why it cannot start" cannot_start
check_plain "output that cannot be written is a failure" output_is_lost
check_plain "it checks the free space first" too_little_space
check "Ctrl-C stops its own daemon and removes its directory" interrupted INT "$OWN"
check "Ctrl-C removes its scratch directory from a server" interrupted INT "$EXPORT" "$URL"
check "SIGHUP removes its scratch directory from --dir" interrupted HUP "$EXPORT" --dir "$EXPORT"
check_plain "under nohup it goes on ignoring SIGHUP" under_nohup
check "wrong data from a server ends it" mismatch "$URL"
check_plain "wrong data under --dir ends it" mismatch --dir "$EXPORT"
check "hard retry outlives a restart" hard_outlives_a_restart
check_plain "hard retry outlives a restart over UDP" hard_outlives_a_restart --transport udp
check_plain "a restart with unstable data ends it" unstable_data_is_lost
check "a dead server ends a soft run, which names what is left" server_dies
check_plain "soft retry gives up on a silent server" soft_gives_up
daemon_log_if_failed
end_tests
