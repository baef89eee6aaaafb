#include "tools/ctl/traffic.h"

#include <stdlib.h>

static int busiest_first(const void *a, const void *b)
{
	double first = ((const struct traffic *)a)->calls;
	double second = ((const struct traffic *)b)->calls;

	return (first < second) - (first > second);
}

size_t traffic_by_row(struct interval interval, const char *table,
		      struct traffic rows[TRAFFIC_ROWS_MAX])
{
	struct interval all = interval_in(interval, table);
	const char *name;
	json_t *unused;
	size_t count = 0;

	json_object_foreach (all.after, name, unused) {
		struct interval row = interval_in(all, name);
		struct traffic traffic = { name, interval_delta(row, "calls"),
					   interval_delta(row, "retransmissions"),
					   interval_delta(row, "received_bytes"),
					   interval_delta(row, "sent_bytes") };

		if (traffic.calls > 0 && count < TRAFFIC_ROWS_MAX)
			rows[count++] = traffic;
	}
	qsort(rows, count, sizeof(*rows), busiest_first);
	return count;
}

static struct traffic sum_of_clients(json_t *stats)
{
	struct traffic rows[TRAFFIC_ROWS_MAX] = { 0 };
	struct traffic sum = { 0 };

	for (size_t i = traffic_by_row((struct interval){ .after = stats }, "clients", rows);
	     i-- > 0;) {
		sum.calls += rows[i].calls;
		sum.retransmissions += rows[i].retransmissions;
		sum.received_bytes += rows[i].received_bytes;
		sum.sent_bytes += rows[i].sent_bytes;
	}
	return sum;
}

/* Subtracts the sums and not row from row, because counts may move from one row to another. */
struct traffic traffic_total(struct interval interval)
{
	struct traffic before = sum_of_clients(interval.before);
	struct traffic after = sum_of_clients(interval.after);

	return (struct traffic){ NULL, after.calls - before.calls,
				 after.retransmissions - before.retransmissions,
				 after.received_bytes - before.received_bytes,
				 after.sent_bytes - before.sent_bytes };
}
