/* One run of a trial: laying out its files, running its workload, and computing its metrics. */
#pragma once

#include "tools/bench/testbed/testbed.h"

struct result measure_trial(struct testbed *testbed, const struct trial *trial, bool empties_cache);
