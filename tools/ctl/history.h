/* The recent throughput and latency that `top` shows, and the changes of settings among them. */
#pragma once

#include <stdbool.h>

#include "tools/ctl/interval.h"

enum {
	HISTORY_SAMPLES = 256,
	HISTORY_SAMPLES_COMPARED = 10, /* the most on each side of a change */
};

/* One interval, or the sum of several. */
struct sample {
	double seconds;
	double calls;
	double latency_ns; /* of all the calls together */
	bool follows_change;
};

/* Initialize it to zeros. */
struct history {
	struct sample samples[HISTORY_SAMPLES]; /* the newest first */
	size_t count;
	char change[128]; /* the last one, as in "threads 4 -> 8"; empty if there was none */
	struct sample before;
	struct sample after;
	size_t samples_after;
};

void history_add(struct history *history, struct interval interval);

/* Compares two objects of settings. If they differ, it records the change and returns true. */
bool history_note_change(struct history *history, json_t *before, json_t *after);

static inline double sample_rate(const struct sample *sample)
{
	return ratio_or_zero(sample->calls, sample->seconds);
}

static inline double sample_latency(const struct sample *sample)
{
	return ratio_or_zero(sample->latency_ns, sample->calls);
}
