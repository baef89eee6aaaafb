/* What `compare` has found, in plain sentences for the report's summary. */
#pragma once

#include "tools/bench/reports/report.h"

/* The slice has pairs for each hash size. This also adds "conclusions" to the JSON document. */
void conclusions_by_hash_size(struct report *report, struct slice slice);

/* The slice has pairs for each value of setting `index`, which counts things called `noun`. */
void conclusions_by_load(struct report *report, struct slice slice, size_t index, const char *noun);
