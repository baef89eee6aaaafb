#include "server/base/traffic.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/stripe.h"

#define REUSE_AFTER (300 * NS_PER_SECOND)

struct traffic_row {
	struct {
		alignas(STRIPE_ALIGNMENT) _Atomic uint64_t calls;
		_Atomic uint64_t retransmissions;
		_Atomic uint64_t received_bytes;
		_Atomic uint64_t sent_bytes;
	} stripes[STRIPES];
	_Atomic unsigned holders;
	_Atomic uint64_t released_at;
};

/* The keys are stored apart from the counters, so that a search touches few cache lines. */
static struct table {
	pthread_mutex_t lock; /* guards `keys` and `count`; take no other lock under it */
	size_t count;
	struct key {
		char *bytes;
		size_t length;
	} keys[TRAFFIC_ROWS_MAX];
	struct traffic_row rows[TRAFFIC_ROWS_MAX];
	struct traffic_row other;
} tables[TRAFFIC_TABLES];

static struct traffic sum_of(const struct traffic_row *row)
{
	struct traffic sum = { 0 };

	for (unsigned i = 0; i < STRIPES; i++) {
		sum.calls += row->stripes[i].calls;
		sum.retransmissions += row->stripes[i].retransmissions;
		sum.received_bytes += row->stripes[i].received_bytes;
		sum.sent_bytes += row->stripes[i].sent_bytes;
	}
	return sum;
}

static void move_counts(struct traffic_row *from, struct traffic_row *to)
{
	for (unsigned i = 0; i < STRIPES; i++) {
		to->stripes[i].calls += atomic_exchange(&from->stripes[i].calls, 0);
		to->stripes[i].retransmissions +=
			atomic_exchange(&from->stripes[i].retransmissions, 0);
		to->stripes[i].received_bytes +=
			atomic_exchange(&from->stripes[i].received_bytes, 0);
		to->stripes[i].sent_bytes += atomic_exchange(&from->stripes[i].sent_bytes, 0);
	}
}

/* Returns the index of a new or reusable row, or TRAFFIC_ROWS_MAX if there is none. */
static size_t claim_row(struct table *table)
{
	if (table->count < TRAFFIC_ROWS_MAX)
		return table->count++;

	uint64_t now = clock_now();

	for (size_t i = 0; i < TRAFFIC_ROWS_MAX; i++) {
		struct traffic_row *row = &table->rows[i];

		if (!row->holders && now >= row->released_at + REUSE_AFTER) {
			move_counts(row, &table->other);
			free(table->keys[i].bytes);
			return i;
		}
	}
	return TRAFFIC_ROWS_MAX;
}

static struct key copy_key(const void *bytes, size_t length)
{
	return (struct key){ memcpy(must_calloc(length + 1, 1), bytes, length), length };
}

static struct traffic_row *find_or_add(struct table *table, const void *key, size_t length)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->keys[i].length == length &&
		    memcmp(table->keys[i].bytes, key, length) == 0)
			return &table->rows[i];

	size_t index = claim_row(table);

	if (index == TRAFFIC_ROWS_MAX)
		return &table->other;
	table->keys[index] = copy_key(key, length);
	return &table->rows[index];
}

struct traffic_row *traffic_hold(enum traffic_table table, const void *key, size_t length)
{
	pthread_mutex_lock(&tables[table].lock);
	struct traffic_row *row = find_or_add(&tables[table], key, length);

	row->holders++;
	pthread_mutex_unlock(&tables[table].lock);
	return row;
}

struct traffic_row *traffic_hold_again(struct traffic_row *row)
{
	row->holders++;
	return row;
}

void traffic_release(struct traffic_row *row)
{
	row->released_at = clock_now();
	row->holders--;
}

void traffic_add(struct traffic_row *row, size_t received, size_t sent, bool is_retransmission)
{
	unsigned here = stripe_index();

	stripe_add(&row->stripes[here].calls, 1);
	stripe_add(&row->stripes[here].received_bytes, received);
	stripe_add(&row->stripes[here].sent_bytes, sent);
	if (is_retransmission)
		stripe_add(&row->stripes[here].retransmissions, 1);
}

/* Visits a copy, so that a slow visitor does not hold the lock that network threads need. */
void traffic_each(enum traffic_table table,
		  void (*visit)(void *context, const void *key, const struct traffic *traffic),
		  void *context)
{
	struct traffic sums[TRAFFIC_ROWS_MAX + 1];
	char *keys[TRAFFIC_ROWS_MAX + 1];
	struct table *rows = &tables[table];

	pthread_mutex_lock(&rows->lock);
	size_t count = rows->count;

	for (size_t i = 0; i < count; i++) {
		sums[i] = sum_of(&rows->rows[i]);
		keys[i] = copy_key(rows->keys[i].bytes, rows->keys[i].length).bytes;
	}
	sums[count] = sum_of(&rows->other);
	keys[count] = NULL;
	pthread_mutex_unlock(&rows->lock);

	for (size_t i = 0; i <= count; i++) {
		if (sums[i].calls)
			visit(context, keys[i], &sums[i]);
		free(keys[i]);
	}
}
