/*
 * Counts calls and bytes for each client and for each export. A table has a limited number of rows.
 * Traffic that gets no row is counted under "other", so the rows always add up to the total.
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
 * Returns the row for `key`, which is valid until it is released. When the table is full, a row
 * that has not been held for five minutes is reused, and its counts move to "other". Takes a lock
 * briefly.
 */
struct traffic_row *traffic_hold(enum traffic_table table, const void *key, size_t length);
void traffic_release(struct traffic_row *row);

/* Holds a row that the caller holds already, and returns it. Takes no lock. */
struct traffic_row *traffic_hold_again(struct traffic_row *row);

/* Counts one call. Takes no lock. */
void traffic_add(struct traffic_row *row, size_t received, size_t sent, bool is_retransmission);

/* Visits each row that has calls. The key is NUL-terminated, and is NULL for "other". */
void traffic_each(enum traffic_table table,
		  void (*visit)(void *context, const void *key, const struct traffic *traffic),
		  void *context);
