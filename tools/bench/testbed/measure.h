/* One run of a trial: laying out its files, running its workload, and computing its metrics. */
#pragma once

#include <jansson.h>

#include "tools/bench/testbed/testbed.h"

struct result measure_trial(struct testbed *testbed, const struct trial *trial, bool empties_cache);

/* The daemon's statistics, which the caller releases. Ends the program if it cannot read them. */
json_t *measure_counters(const struct testbed *testbed);

/* Chooses the connections' files, which an earlier run of the client's trial must have made. */
void measure_open_data(struct client *client);
