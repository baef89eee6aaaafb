/*
 * Calls and bytes for each client and for each export. A table has a bounded number of rows; what
 * finds no row is counted under "other", so the rows always add up to the whole.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum traffic_table {
	BY_CLIENT,
	BY_EXPORT,
	TRAFFIC_TABLES,
};

enum {
	TRAFFIC_ROWS_MAX = 256
};

struct traffic {
	uint64_t calls;
	uint64_t retransmissions;
	uint64_t received_bytes;
	uint64_t sent_bytes;
};

struct traffic_row;

/*
 * The row for those bytes, until it is released. In a full table, a row that nobody has held for
 * some minutes passes its counts to "other" and is used again. Never waits for long.
 */
struct traffic_row *traffic_hold(enum traffic_table table, const void *key, size_t length);
void traffic_release(struct traffic_row *row);

/* One call. Takes no lock. */
void traffic_add(struct traffic_row *row, size_t received, size_t sent, bool is_retransmission);

/* The key has a NUL after it, and is NULL for "other". Rows without a call are left out. */
void traffic_each(enum traffic_table table,
		  void (*visit)(void *context, const void *key, const struct traffic *traffic),
		  void *context);
