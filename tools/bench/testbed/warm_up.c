/* Brings the private daemon's cache and thread pool into the state in which a trial is measured. */
#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/testbed/cache_alone.h"
#include "tools/bench/testbed/measure.h"
#include "tools/ctl/show.h"
#include "tools/ctl/snapshot.h"

/* Evictions come in batches, so a full cache is always a little short of its cap. */
#define FULL_SHARE 0.95
#define FULL_SLACK 8192

/* A larger cache is filled in longer runs, as reading its statistics between them takes longer. */
#define BYTES_FOR_EACH_MS (512 * 1024)
#define SLOW_FILL_BYTES (128.0 * 1024 * 1024)

enum {
	FILL_MS_MIN = 50,
	FILL_MS_MAX = 2000,
	POOL_GROWTH_MS = 250,
};

static double bytes_missing(const struct testbed *testbed, const struct trial *trial)
{
	json_t *stats = measure_counters(testbed);
	double bytes = snapshot_number(stats, "drc.bytes");

	json_decref(stats);
	return FULL_SHARE * (double)trial->drc_max_bytes - FULL_SLACK - bytes;
}

/* It writes single bytes, with the default hash size, since long chains would make that slow. */
static struct trial filler_for(const struct trial *trial)
{
	struct trial filler = trial_default();

	filler.in_flight = 64;
	filler.file_size = 4096;
	filler.workload = RANDOM_WRITE;
	filler.block = filler.batch = 1;
	filler.duration_ms = (uint64_t)fmin(
		FILL_MS_MAX, fmax(FILL_MS_MIN, (double)trial->drc_max_bytes / BYTES_FOR_EACH_MS));
	filler.memory = trial->memory;
	filler.max_xfer = trial->max_xfer;
	filler.drc_max_bytes = trial->drc_max_bytes;
	return filler;
}

bool testbed_fill_cache(struct testbed *testbed, const struct trial *trial, uint64_t deadline)
{
	struct trial filler = filler_for(trial);
	char why[REASON_SIZE];

	if (!daemon_configure(&testbed->daemon, trial, &testbed->target, why))
		return false;

	double missing = bytes_missing(testbed, trial);

	if (missing > SLOW_FILL_BYTES)
		log_info("filling the cache of %s first",
			 show_bytes((double)trial->drc_max_bytes).text);
	while (missing > 0 && clock_now() < deadline) {
		double before = missing;

		measure_trial(testbed, &filler, false);
		missing = bytes_missing(testbed, trial);
		if (missing >= before)
			fail("the cache cannot be filled, as its replies expire: lower "
			     "--drc-max-bytes");
	}
	return missing <= 0;
}

/* After a small fixed size, `auto` needs a moment to grow, which a real server has long had. */
static void let_pool_grow(struct testbed *testbed, const struct trial *trial)
{
	struct trial short_trial = *trial;

	short_trial.duration_ms = POOL_GROWTH_MS;
	measure_trial(testbed, &short_trial, false);
}

struct result testbed_measure(struct testbed *testbed, const struct trial *trial)
{
	if (trial->workload == CACHE_ALONE)
		return cache_alone_measure(trial);
	if (!testbed_is_private(testbed))
		return measure_trial(testbed, trial, false);

	bool becomes_automatic = trial->threads == AUTO && testbed->daemon.current.threads != AUTO;

	if (trial->cache_full && trial->drc != DRC_OFF)
		testbed_fill_cache(testbed, trial, UINT64_MAX);
	if (becomes_automatic)
		let_pool_grow(testbed, trial);
	return measure_trial(testbed, trial, !trial->cache_full && !testbed->keeps_cache);
}
