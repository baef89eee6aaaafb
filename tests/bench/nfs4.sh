#!/bin/bash
# shardnfs-bench in NFSv4.1 and 4.2: its calls, its sessions, and the state that it leaves behind.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/bench.sh"

test_needs_programs ganesha.nfsd rpcbind
enter_bench "$@"
BRIEFLY=(--nfs-version 4.2 --seconds 0.01 --file-size 64K --workload rewrite)

# all_workloads_in VERSION FLAG...
all_workloads_in() {
	all_workloads --nfs-version "$@" --names 50
	values_of nfs-version "$1"
}

# counted FILTER: a number from the daemon's statistics.
counted() {
	daemon_control stats --json | jq "$1 // 0"
}

has_no_state() {
	[[ $(counted '([.nfs4.resources[].used] | add)') == 0 ]]
}

# The daemon frees a client's record a moment after it has answered DESTROY_CLIENTID.
holds_nothing() {
	is_empty "$EXPORT"
	eventually has_no_state
}

behind_a_url() {
	all_workloads_in 4.1 --connections 3 --files shared "$URL"
	same nfs4 "$(daemon_control stats --json | jq -r '.procedures | keys[]')"
	same 0 "$(counted .nfs4.operations.sequence.errors)"
	holds_nothing
}

# makes_calls COUNT OPERATION FLAG...: as the server counts them, in one pass over 100,000 bytes.
makes_calls() {
	local before counter=.nfs4.operations.$2.calls
	before=$(counted "$counter")
	bench run --nfs-version 4.2 --seconds pass --file-size 100000 "${@:3}" "$URL"
	same "$1" $(($(counted "$counter") - before))
}

settings_reach_the_wire() {
	makes_calls 25 write --workload write --wsize 4K
	makes_calls 1 write --workload write --size 1M --file-size 1M
	makes_calls 1 read --workload read --size 1M --file-size 1M
	makes_calls 1 commit --workload write
	makes_calls 0 commit --workload write --writes stable
	# Each of the 13 files is opened and closed, and so is the connection's own.
	makes_calls 14 open --workload create-remove
	makes_calls 14 close --workload create-remove
	# A directory of the tree has 16 files.
	makes_calls 16 setattr --workload tree
	makes_calls 16 write --workload tree
	makes_calls 0 commit --workload tree
	# Making the scratch directory and removing it take one mount each.
	makes_calls 5 create_session --workload getattr --connections 3
	holds_nothing
}

# A slot keeps the reply to a REMOVE, and not that to a long READ.
retransmissions_meet_the_slots() {
	local before
	before=$(counted .nfs4.slot_retries)
	makes_calls 14 open --workload create-remove --in-flight 1 --retransmit 100
	each_measurement '.retransmissions >= 39'
	bench run "${BRIEFLY[@]}" --workload reread,compile --names 10 --retransmit 100 "$URL"
	(($(counted .nfs4.slot_retries) > before))
	holds_nothing
}

what_is_not_carried() {
	bench_fails 2 'takes one of 2.3.4.1.4.2, not "4"' run --nfs-version 4
	bench_fails 1 'NFSv4 does not run over UDP' run "${BRIEFLY[@]}" --transport udp "$URL"
	bench_fails 1 'at most [0-9]+ calls in flight' run "${BRIEFLY[@]}" --in-flight 1024 "$URL"
	bench_fails 1 'refuses to mount.*No such file' run "${BRIEFLY[@]}" "$URL/none"
	bench_fails 1 'refuses to mount.*too long' run "${BRIEFLY[@]}" "$URL/$(printf %0300d 0)"
	bench_fails 1 'NFSv4.2 over TCP carries at most 32K' run "${BRIEFLY[@]}" --max-xfer 32K \
		--size 64K
	bench_fails 1 'needs .* of free space' run "${BRIEFLY[@]}" --file-size 1024G \
		--connections 1000 "$URL"
	holds_nothing
}

# sweep_meets SERVED REASON: a sweep goes on past 4.2 on a daemon that serves only those versions.
sweep_meets() {
	DAEMON=older serve --port 2050 --nfs-versions "$1"
	bench sweep "${BRIEFLY[@]}" --nfs-version 3,4.2 --runs 1 "${URL/2049/2050}" --csv csv
	DAEMON=older daemon_stop
	each_measurement "if .[\"nfs-version\"] == 3 then .ops_per_second > 0
		else .not_carried | test(\"takes no NFSv4.2: .*$2\") end"
	contains ',builtin,3,tcp,' "$(<csv)"
	contains ',builtin,4\.2,tcp,' "$(<csv)"
}

# is_at_work CONNECTIONS: each of them has its session, and a file open.
is_at_work() {
	[[ $(counted "(.nfs4.resources | .sessions.used == $1 and .opens.used >= $1)") == true ]]
}

# The first trial that mounts is of version 3, which could not make the server drop the opens.
interrupted_with_open_files() {
	bench_begin sweep --nfs-version 3,4.2 --seconds 2 --runs 100 --yes --fresh --file-size 64K \
		--workload create-remove --connections 3 "$URL"
	eventually is_at_work 3
	kill -s TERM "$bench_pid"
	bench_ends 1 interrupted
	holds_nothing
}

loses_its_lease() {
	bench_begin run "${BRIEFLY[@]}" --seconds 600 --workload getattr --in-flight 1 \
		--connections 2 "$URL"
	eventually is_at_work 2
	daemon_control locks clear 127.0.0.1
	bench_ends 1 "has ended this client's lease"
	holds_nothing
}

# in_ganeshas_namespace FUNCTION: Ganesha needs a real disk for its file handles.
in_ganeshas_namespace() {
	local script
	script="$(declare -f; declare -p BENCH SHARDNFS_BUILD); set -e; $1"
	TMPDIR=$SCRATCH "$SCRATCH/with-ganesha" "$BASH" -c "$script"
}

all_workloads_on_ganesha() {
	local url=nfs://127.0.0.1$GANESHA_EXPORT
	mkdir "$OUT" "$OWN"
	all_workloads_in 4.1 "$url"
	all_workloads_in 4.2 --connections 2 --files shared --size 1M "$url"
	is_empty "$GANESHA_EXPORT"
}

serve
check "every workload, in NFSv4.2" all_workloads_in 4.2 --connections 2 --batch yes
check "every workload, in NFSv4.1 alone, leaves no state on the server" behind_a_url
check_plain "the server sees the operations that the settings ask for" settings_reach_the_wire
check "a call that is sent twice runs once" retransmissions_meet_the_slots
check "what the protocol or the server cannot carry is named" what_is_not_carried
check_plain "a sweep goes on past a server without version 4" sweep_meets 3 'program or version'
check_plain "a sweep goes on past a server without 4.2" sweep_meets 3,4.1 'minor version'
check_plain "an interrupted run leaves no file open" interrupted_with_open_files
check_plain "a run that loses its lease says so, and cleans up" loses_its_lease
check_plain "every workload, against NFS-Ganesha" in_ganeshas_namespace all_workloads_on_ganesha
check "the daemon stops" daemon_stop
end_tests
