/* The statistics. Scripts depend on these keys: add to them, and never rename one. */
#include "fsal/posix/posix.h"
#include "server/admin/commands.h"
#include "server/base/counters.h"
#include "server/base/memory.h"

static void put(json_t *object, const char *key, uint64_t value)
{
	json_object_set_new(object, key, json_integer((json_int_t)value));
}

static json_t *group(json_t *parent, const char *key)
{
	if (!json_object_get(parent, key))
		json_object_set_new(parent, key, json_object());
	return json_object_get(parent, key);
}

static void put_lock(json_t *parent, const struct lock_stats *lock)
{
	json_t *object = group(parent, "lock");

	put(object, "acquisitions", lock->acquisitions);
	put(object, "contended", lock->contended);
	put(object, "wait_ns", lock->wait_ns);
	put(object, "longest_wait_ns", lock->longest_wait_ns);
}

static void put_threads(json_t *object, struct pool_stats stats)
{
	put(object, "count", stats.count);
	put(object, "busy", stats.busy);
	put(object, "queued", stats.queued);
	put(object, "queue_wait_ns", stats.queue_wait_ns);
	put_lock(object, &stats.lock);
}

static void put_drc(json_t *object, struct drc_stats stats)
{
	static const char *const modes[] = {
		[DRC_SHARDED] = "sharded", [DRC_SINGLE] = "single", [DRC_OFF] = "off"
	};

	json_object_set_new(object, "mode", json_string(modes[stats.mode]));
	put(object, "hash_size", stats.hash_size);
	put(object, "entries", stats.entries);
	put(object, "bytes", stats.bytes);
	put(object, "max_bytes", stats.max_bytes);
	put(object, "hits", stats.hits);
	put(object, "misses", stats.misses);
	put(object, "in_progress_hits", stats.in_progress_hits);
	put(object, "evictions", stats.evictions);
	put(object, "early_evictions", stats.early_evictions);
	put(object, "expirations", stats.expirations);
	put(object, "waits", stats.waits);
	put(object, "longest_chain", stats.longest_chain);
	put_lock(object, &stats.lock);
}

static void put_files(json_t *all, struct fsal_posix_stats stats)
{
	put(group(all, "descriptors"), "cached", stats.descriptors);
	put_lock(group(all, "descriptors"), &stats.lock);
	put(group(all, "handle_map"), "files", stats.mapped_files);
}

static void put_locks(json_t *object, struct locks *locks)
{
	struct locks_stats stats = locks ? locks_stats(locks) : (struct locks_stats){ 0 };

	put(object, "holders", stats.holders);
	put(object, "ranges", stats.ranges);
	put(object, "waiters", stats.waiters);
	put(object, "hosts", stats.hosts);
	put(object, "grace_seconds_left", stats.grace_seconds_left);
	put(object, "refused_at_limit", stats.refused_at_limit);
}

#define PUT_COUNTER(constant, group_key, key) \
	put(group(all, group_key), key, counter_read(constant));

json_t *stats_gather(struct daemon *daemon)
{
	json_t *all = must(json_object());

	put_threads(group(all, "threads"), pool_stats(daemon->pool));
	put_drc(group(all, "drc"), drc_stats(daemon->drc));
	COUNTERS(PUT_COUNTER)
	put_files(all, fsal_posix_stats(daemon->backend));
	put_locks(group(all, "file_locks"), daemon->lockd.locks);
	return all;
}
