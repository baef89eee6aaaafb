/* The pool's queue: lanes that take turns, and the isolation of a filesystem that has stalled. */
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/net/workers.h"

/* To be called before the number of slots or of running jobs changes. Returns the time. */
uint64_t schedule_account(struct pool *pool)
{
	struct pool_stats *stats = &pool->stats;
	uint64_t now = clock_now();
	uint64_t passed = now - pool->accounted_until;

	stats->busy_ns += stats->busy * passed;
	if (stats->busy && stats->busy >= pool->slots)
		stats->all_busy_ns += passed;
	pool->accounted_until = now;
	return now;
}

struct job_group *schedule_group_of(struct pool *pool, uint64_t filesystem)
{
	struct job_group **link = &pool->groups[filesystem % GROUP_BUCKETS];

	while (*link && (*link)->filesystem != filesystem)
		link = &(*link)->next;
	if (!*link) {
		*link = must_calloc(1, sizeof(**link));
		(*link)->filesystem = filesystem;
		STAILQ_INIT(&(*link)->parked);
	}
	return *link;
}

static void enqueue(struct pool *pool, struct job *job)
{
	struct lane *lane = &pool->lanes[job->lane % LANES];

	if (STAILQ_EMPTY(&lane->jobs)) {
		STAILQ_INIT(&lane->jobs);
		STAILQ_INSERT_TAIL(&pool->turns, lane, in_turn);
	}
	STAILQ_INSERT_TAIL(&lane->jobs, job, queue);
}

static struct job *dequeue(struct pool *pool)
{
	struct lane *lane = STAILQ_FIRST(&pool->turns);
	struct job *job = STAILQ_FIRST(&lane->jobs);

	STAILQ_REMOVE_HEAD(&lane->jobs, queue);
	STAILQ_REMOVE_HEAD(&pool->turns, in_turn);
	if (!STAILQ_EMPTY(&lane->jobs))
		STAILQ_INSERT_TAIL(&pool->turns, lane, in_turn);
	return job;
}

void schedule_add(struct pool *pool, struct job *job)
{
	job->group = schedule_group_of(pool, job->filesystem);
	enqueue(pool, job);
	pool->stats.queued++;
	pool->queued_at_sum += job->queued_at;
}

/* As a side effect, it parks the jobs of stalled filesystems that are at their limit of threads. */
bool schedule_has_runnable(struct pool *pool)
{
	while (has_free_slot(pool) && !STAILQ_EMPTY(&pool->turns)) {
		struct job_group *group = STAILQ_FIRST(&STAILQ_FIRST(&pool->turns)->jobs)->group;

		if (!group->stalled || group->running < pool->stats.most)
			return true;

		struct job *job = dequeue(pool);

		STAILQ_INSERT_TAIL(&group->parked, job, queue);
	}
	return false;
}

void schedule_start(struct pool *pool, struct job_group *group)
{
	pool->last_start = schedule_account(pool);
	pool->stats.busy++;
	pool->stalled_busy += group->stalled;
	if (!group->running++)
		group->last_progress = pool->last_start;
}

/* Call it only after schedule_has_runnable() has returned true. */
struct job *schedule_take(struct pool *pool)
{
	struct job *job = dequeue(pool);

	schedule_start(pool, job->group);
	pool->stats.queued--;
	pool->queued_at_sum -= job->queued_at;
	pool->stats.queue_wait_ns += pool->last_start - job->queued_at;
	return job;
}

static void unpark(struct pool *pool, struct job_group *group)
{
	for (struct job *job; (job = STAILQ_FIRST(&group->parked));) {
		STAILQ_REMOVE_HEAD(&group->parked, queue);
		enqueue(pool, job);
	}
}

void schedule_finish(struct pool *pool, struct job_group *group)
{
	group->last_progress = schedule_account(pool);
	if (group->stalled) {
		group->stalled = false;
		pool->stalled_busy -= group->running;
		unpark(pool, group);
	}
	group->running--;
	pool->stats.busy--;
}

void schedule_mark_stalled(struct pool *pool)
{
	uint64_t now = clock_now();

	for (size_t bucket = 0; bucket < GROUP_BUCKETS; bucket++) {
		for (struct job_group *group = pool->groups[bucket]; group; group = group->next) {
			if (group->stalled || !group->running ||
			    now - group->last_progress < POOL_STALL_MS * NS_PER_MS)
				continue;
			group->stalled = true;
			pool->stalled_busy += group->running;
		}
	}
}

/* Call it when the pool's limit has changed, since parked jobs may now be allowed to run. */
void schedule_unpark_all(struct pool *pool)
{
	for (size_t bucket = 0; bucket < GROUP_BUCKETS; bucket++)
		for (struct job_group *group = pool->groups[bucket]; group; group = group->next)
			unpark(pool, group);
}
