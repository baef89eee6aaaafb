#!/bin/bash
# Stable WRITEs share fsync calls, even with few threads. strace counts those, and makes them slow.
# shellcheck disable=SC2317 # check calls the tests
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/bench.sh"

skip_if_sanitized "the daemon cannot be traced"
test_needs_programs strace
enter_bench "$@"

# shares_syncs FLAG...: one pass is 600 WRITEs.
shares_syncs() {
	local tracer
	rm -f trace traced
	strace -f -o trace -e trace=fsync -e inject=fsync:delay_enter=30000 \
		-p "$(<"$(daemon_directory)/pid")" 2>traced &
	tracer=$!
	eventually grep -qs attached traced
	bench run --workload write --writes stable --size 512 --file-size 300K --seconds pass "$@" "$URL"
	kill "$tracer"
	wait "$tracer" || true
	(($(grep -c 'fsync(' trace) > 0))
	(($(grep -c 'fsync(' trace) < 150))
}

serve --threads 3
check "in NFSv3" shares_syncs --in-flight 32
check "in NFSv2 over UDP" shares_syncs --in-flight 32 --nfs-version 2 --transport udp
check "in NFSv4.2" shares_syncs --in-flight 32 --nfs-version 4.2
check "with more at once than can wait without a thread" shares_syncs --in-flight 300
end_tests
