#include "server/protocols/common/activity.h"

#include <pthread.h>
#include <stdatomic.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/path.h"

enum {
	BUCKETS = 512,
	BUCKET_ROWS = 8,
};

/* Writing the time at every call would make the processors pass its memory back and forth. */
#define PRECISION (100 * NS_PER_MS)

static struct row {
	_Atomic uint64_t key; /* 0 if it is free */
	_Atomic uint64_t last_call;
	struct activity activity; /* guarded by `lock` */
} rows[BUCKETS][BUCKET_ROWS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct row *row_with(uint64_t key)
{
	struct row *bucket = rows[(key >> 1) % BUCKETS];

	for (struct row *row = bucket; row < bucket + BUCKET_ROWS; row++)
		if (atomic_load_explicit(&row->key, memory_order_relaxed) == key)
			return row;
	return NULL;
}

static void add(uint64_t key, const struct activity *activity)
{
	struct row *bucket = rows[(key >> 1) % BUCKETS];
	struct row *oldest = bucket;

	pthread_mutex_lock(&lock);
	for (struct row *row = bucket; row < bucket + BUCKET_ROWS; row++)
		if (row->last_call < oldest->last_call)
			oldest = row;
	if (!row_with(key)) {
		oldest->activity = *activity;
		oldest->last_call = activity->last_call;
		oldest->key = key;
	}
	pthread_mutex_unlock(&lock);
}

void activity_note(const struct activity *activity)
{
	uint64_t seed = (uintptr_t)activity->export_path + activity->version;
	uint64_t key =
		XXH3_64bits_withSeed(&activity->client.ip, sizeof(activity->client.ip), seed) | 1;
	struct row *row = row_with(key);

	if (!row)
		add(key, activity);
	else if (activity->last_call >
		 atomic_load_explicit(&row->last_call, memory_order_relaxed) + PRECISION)
		atomic_store_explicit(&row->last_call, activity->last_call, memory_order_relaxed);
}

void activity_forget(const struct address *client, const char *path)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < (size_t)BUCKETS * BUCKET_ROWS; i++) {
		struct row *row = &rows[i / BUCKET_ROWS][i % BUCKET_ROWS];

		if (row->key && address_same_host(&row->activity.client, client) &&
		    (!path || path_under(row->activity.export_path, path)))
			row->key = row->last_call = 0;
	}
	pthread_mutex_unlock(&lock);
}

struct activity *activity_list(void)
{
	struct activity *list = must_calloc((size_t)BUCKETS * BUCKET_ROWS + 1, sizeof(*list));
	size_t count = 0;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < (size_t)BUCKETS * BUCKET_ROWS; i++) {
		const struct row *row = &rows[i / BUCKET_ROWS][i % BUCKET_ROWS];

		if (!row->key)
			continue;
		list[count] = row->activity;
		list[count++].last_call = row->last_call;
	}
	pthread_mutex_unlock(&lock);
	return list;
}
