/* The calls and bytes of each client and export during an interval. */
#pragma once

#include "tools/ctl/interval.h"

/* The traffic of one client or export, or the sum of all. */
struct traffic {
	const char *name;
	double calls;
	double retransmissions;
	double received_bytes;
	double sent_bytes;
};

enum {
	TRAFFIC_ROWS_MAX = 512
};

/* `table` is "clients" or "exports". Lists the rows with calls, busiest first, and counts them. */
size_t traffic_by_row(struct interval interval, const char *table,
		      struct traffic rows[TRAFFIC_ROWS_MAX]);
struct traffic traffic_total(struct interval interval);
