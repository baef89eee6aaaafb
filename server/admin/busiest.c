#include "server/admin/busiest.h"

#include <stdlib.h>

#include "server/base/memory.h"

/* Moving this much data is about as much work as one small call. */
enum {
	BYTES_FOR_A_CALL = 32 * 1024
};

static uint64_t weight_of(uint64_t calls, uint64_t bytes)
{
	return calls * BYTES_FOR_A_CALL + bytes;
}

static struct busiest_row *row_for(struct busiest *table, uint64_t key,
				   const struct traced_call *call)
{
	struct busiest_row *bucket = &table->rows[key % BUSIEST_BUCKETS * BUSIEST_BUCKET_ROWS];
	struct busiest_row *least = bucket;

	for (struct busiest_row *row = bucket; row < bucket + BUSIEST_BUCKET_ROWS; row++) {
		if (row->calls && row->key == key)
			return row;
		if (row->weight < least->weight)
			least = row;
	}
	table->has_overflowed |= least->calls > 0;
	free(least->path);
	*least = (struct busiest_row){
		key,          least->weight, call->path ? must_strdup(call->path) : NULL,
		call->client, call->has_uid, .uid = call->uid
	};
	return least;
}

void busiest_add(struct busiest *table, uint64_t key, const struct traced_call *call)
{
	struct busiest_row *row = row_for(table, key, call);

	row->weight += weight_of(1, call->read_bytes + call->written_bytes);
	row->calls++;
	row->errors += call->error != NULL;
	row->read_bytes += call->read_bytes;
	row->written_bytes += call->written_bytes;
}

static uint64_t own_weight(const struct busiest_row *row)
{
	return weight_of(row->calls, row->read_bytes + row->written_bytes);
}

static int busiest_first(const void *a, const void *b)
{
	return (own_weight(a) < own_weight(b)) - (own_weight(a) > own_weight(b));
}

void busiest_sort(struct busiest *table)
{
	qsort(table->rows, BUSIEST_ROWS, sizeof(table->rows[0]), busiest_first);
}

void busiest_clear(struct busiest *table)
{
	for (size_t i = 0; i < BUSIEST_ROWS; i++)
		free(table->rows[i].path);
	*table = (struct busiest){ 0 };
}
