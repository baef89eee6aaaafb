#include "tools/bench/common/result.h"

const struct metric_name result_metric_names[METRICS] = {
	[OPS_PER_SECOND] = { "ops_per_second", "ops/s" },
	[MB_PER_SECOND] = { "mb_per_second", "MB/s" },
	[P50_US] = { "p50_us", "p50 us" },
	[P99_US] = { "p99_us", "p99 us" },
	[WORST_US] = { "worst_us", "worst us" },
	[RETRANSMISSIONS] = { "retransmissions", "retrans" },
	[COMMIT_MS] = { "commit_ms", "commit ms" },
	[UNMOUNT_MS] = { "unmount_ms", "unmount ms" },
	[CPU_US_PER_OP] = { "server_cpu_us_per_op", "cpu us/op" },
	[CACHE_HITS] = { "cache_hits", "cache hits" },
	[CACHE_MISSES] = { "cache_misses", "cache misses" },
	[EARLY_EVICTIONS] = { "early_evictions", "early evictions" },
	[LOCK_ACQUISITIONS] = { "lock_acquisitions", "lock acquisitions" },
	[LOCK_CONTENDED] = { "lock_contended", "lock contended" },
	[LOCK_WAIT_MS] = { "lock_wait_ms", "lock wait ms" },
	[LOCK_WAIT_MS_PER_SECOND] = { "lock_wait_ms_per_second", "lock wait ms/s" },
	[CHAIN_LENGTH] = { "chain_length", "chain length" },
};

struct result result_empty(void)
{
	struct result result = { .unsupported = "" };

	for (int i = 0; i < METRICS; i++)
		result.metrics[i] = NAN;
	return result;
}
