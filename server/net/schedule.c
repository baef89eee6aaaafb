/* The pool's queue: lanes that take turns, and the limits that isolate a hung filesystem. */
#include "server/base/clock.h"
#include "server/base/disks.h"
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

static struct job_group *group_of(struct pool *pool, uint64_t filesystem)
{
	struct job_group **link = &pool->groups[filesystem % GROUP_BUCKETS];

	while (*link && (*link)->filesystem != filesystem)
		link = &(*link)->next;
	if (!*link) {
		*link = must_calloc(1, sizeof(**link));
		(*link)->filesystem = filesystem;
		STAILQ_INIT(&(*link)->for_thread.jobs);
		STAILQ_INIT(&(*link)->for_memory.jobs);
	}
	return *link;
}

/*
 * Lanes
 */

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

/* A job counts as queued while it waits for a thread, but not while it waits for memory. */
static void begin_queueing(struct pool *pool, struct job *job)
{
	job->queued_at = clock_now();
	pool->stats.queued++;
	pool->queued_at_sum += job->queued_at;
	enqueue(pool, job);
}

/*
 * Backlogs
 */

static bool is_moving(const struct backlog *backlog)
{
	return backlog->count && !backlog->stuck;
}

static void update_backlog(struct pool *pool, struct backlog *backlog, unsigned count, bool stuck)
{
	pool->moving_backlogs -= is_moving(backlog);
	backlog->count = count;
	backlog->stuck = stuck;
	pool->moving_backlogs += is_moving(backlog);
}

static void note_progress(struct pool *pool, struct backlog *backlog, uint64_t now)
{
	backlog->last_progress = now;
	update_backlog(pool, backlog, backlog->count, false);
}

/* A job that was let through, and found its place taken, keeps its turn. */
static void put_in_backlog(struct pool *pool, struct backlog *backlog, struct job *job)
{
	if (!backlog->count && !backlog->stuck)
		backlog->last_progress = clock_now();
	if (job->has_waited)
		STAILQ_INSERT_HEAD(&backlog->jobs, job, queue);
	else
		STAILQ_INSERT_TAIL(&backlog->jobs, job, queue);
	update_backlog(pool, backlog, backlog->count + 1, backlog->stuck);
}

static struct job *take_from_backlog(struct pool *pool, struct backlog *backlog)
{
	struct job *job = STAILQ_FIRST(&backlog->jobs);

	STAILQ_REMOVE_HEAD(&backlog->jobs, queue);
	update_backlog(pool, backlog, backlog->count - 1, backlog->stuck);
	return job;
}

static size_t large_bytes(size_t bytes)
{
	return bytes > POOL_LARGE_JOB ? bytes : 0;
}

/* The share shrinks by what stalled jobs hold, so that several hung filesystems leave some too. */
static bool has_memory_for(const struct pool *pool, const struct job_group *group, size_t bytes)
{
	size_t stalled = pool->stalled_bytes;
	size_t share = stalled < pool->memory_limit ? (pool->memory_limit - stalled) / 2 : 0;

	return !group->large_bytes || group->large_bytes + bytes <= share;
}

static bool try_to_reserve(const struct pool *pool, const struct job *job)
{
	size_t bytes = large_bytes(job->bytes);

	if (bytes && (job->group->for_memory.count || !has_memory_for(pool, job->group, bytes)))
		return false;
	job->group->large_bytes += bytes;
	return true;
}

static void give_back_memory(struct pool *pool, struct job_group *group, size_t bytes)
{
	struct backlog *backlog = &group->for_memory;

	group->large_bytes -= large_bytes(bytes);
	while (backlog->count && has_memory_for(pool, group, STAILQ_FIRST(&backlog->jobs)->bytes)) {
		struct job *job = take_from_backlog(pool, backlog);

		group->large_bytes += job->bytes;
		begin_queueing(pool, job);
	}
}

static void mark_refused(struct pool *pool, struct job *job)
{
	disk_count_refusal(job->filesystem);
	job->refused = true;
	job->group = &pool->refused;
}

static void wait_for_memory(struct pool *pool, struct job *job)
{
	if (!job->group->for_memory.stuck) {
		put_in_backlog(pool, &job->group->for_memory, job);
		return;
	}
	mark_refused(pool, job);
	begin_queueing(pool, job);
}

static void wait_for_thread(struct pool *pool, struct job *job)
{
	struct job_group *group = job->group;
	struct backlog *backlog = &group->for_thread;

	if (!backlog->stuck || job->must_run ||
	    (backlog->count < POOL_WAITING_MAX && !large_bytes(job->bytes))) {
		put_in_backlog(pool, backlog, job);
		return;
	}
	mark_refused(pool, job);
	enqueue(pool, job);
	give_back_memory(pool, group, job->bytes);
}

/* Once a backlog is stuck, each of its jobs is decided on again. */
static void check_backlog(struct pool *pool, struct backlog *backlog, uint64_t now,
			  void (*wait)(struct pool *pool, struct job *job))
{
	struct job_list jobs = STAILQ_HEAD_INITIALIZER(jobs);

	if (!is_moving(backlog) || now < backlog->last_progress + POOL_REFUSE_MS * NS_PER_MS)
		return;
	STAILQ_CONCAT(&jobs, &backlog->jobs);
	update_backlog(pool, backlog, 0, true);
	for (struct job *job; (job = STAILQ_FIRST(&jobs));) {
		STAILQ_REMOVE_HEAD(&jobs, queue);
		job->has_waited = false;
		wait(pool, job);
	}
}

static void let_through(struct pool *pool, struct job_group *group, unsigned count)
{
	for (; count && group->for_thread.count; count--) {
		struct job *job = take_from_backlog(pool, &group->for_thread);

		job->has_waited = true;
		enqueue(pool, job);
	}
}

/*
 * Starting and finishing
 */

void schedule_add(struct pool *pool, struct job *job)
{
	job->group = group_of(pool, job->filesystem);
	job->refused = job->has_waited = false;
	if (try_to_reserve(pool, job))
		begin_queueing(pool, job);
	else
		wait_for_memory(pool, job);
}

static bool has_all_threads(const struct pool *pool, const struct job_group *group)
{
	return group->stalled && group->running >= pool->stats.most;
}

/* As a side effect, it sets aside the jobs of filesystems that are at their limit of threads. */
bool schedule_has_runnable(struct pool *pool)
{
	while (has_free_slot(pool) && !STAILQ_EMPTY(&pool->turns)) {
		const struct job *next = STAILQ_FIRST(&STAILQ_FIRST(&pool->turns)->jobs);

		if (next->refused || !has_all_threads(pool, next->group))
			return true;
		wait_for_thread(pool, dequeue(pool));
	}
	return false;
}

static void join_group(struct pool *pool, struct job_run *run, struct job_group *group,
		       uint64_t now)
{
	run->group = group;
	run->started = now;
	run->stalled = false;
	group->running++;
	TAILQ_INSERT_TAIL(&pool->unstalled, run, link);
}

static void leave_group(struct pool *pool, struct job_run *run, uint64_t now)
{
	struct job_group *group = run->group;

	group->running--;
	if (run->stalled) {
		group->stalled--;
		pool->stalled_busy--;
		pool->stalled_bytes -= run->bytes;
		disk_wait_end(group->filesystem);
	} else {
		TAILQ_REMOVE(&pool->unstalled, run, link);
	}
	note_progress(pool, &group->for_thread, now);
	let_through(pool, group, group->stalled ? 1 : UINT32_MAX);
}

static void start(struct pool *pool, struct job *job, struct job_run *run)
{
	pool->last_start = schedule_account(pool);
	pool->stats.busy++;
	job->in_progress = run;
	run->memory_group = job->group;
	run->bytes = job->refused ? 0 : job->bytes;
	join_group(pool, run, job->group, pool->last_start);
}

/* Call it only after schedule_has_runnable() has returned true. */
struct job *schedule_take(struct pool *pool, struct job_run *run)
{
	struct job *job = dequeue(pool);

	start(pool, job, run);
	pool->stats.queued--;
	pool->queued_at_sum -= job->queued_at;
	pool->stats.queue_wait_ns += pool->last_start - job->queued_at;
	return job;
}

/* A job may wait only for its thread to wake, and then others need not wait behind it. */
static bool has_spare_slot(const struct pool *pool)
{
	unsigned waiting = STAILQ_EMPTY(&pool->turns) ? 0 : pool->stats.queued;

	return pool->stats.busy - pool->stalled_busy + waiting < pool->slots;
}

bool schedule_try_start(struct pool *pool, struct job *job, struct job_run *run)
{
	job->group = group_of(pool, job->filesystem);
	if (!has_spare_slot(pool) || job->group->stalled || !try_to_reserve(pool, job))
		return false;
	start(pool, job, run);
	return true;
}

bool schedule_move(struct pool *pool, struct job_run *run, uint64_t filesystem)
{
	struct job_group *group = group_of(pool, filesystem);

	if (group == run->group)
		return true;
	if (has_all_threads(pool, group)) {
		disk_count_refusal(filesystem);
		return false;
	}

	uint64_t now = clock_now();

	leave_group(pool, run, now);
	join_group(pool, run, group, now);
	return true;
}

void schedule_finish(struct pool *pool, struct job_run *run)
{
	uint64_t now = schedule_account(pool);

	pool->stats.busy--;
	leave_group(pool, run, now);
	if (!large_bytes(run->bytes))
		return;
	note_progress(pool, &run->memory_group->for_memory, now);
	give_back_memory(pool, run->memory_group, run->bytes);
}

void schedule_check_stalls(struct pool *pool)
{
	uint64_t now = clock_now();
	struct job_run *run;

	while ((run = TAILQ_FIRST(&pool->unstalled)) &&
	       now >= run->started + POOL_STALL_MS * NS_PER_MS) {
		TAILQ_REMOVE(&pool->unstalled, run, link);
		run->stalled = true;
		run->group->stalled++;
		pool->stalled_busy++;
		pool->stalled_bytes += run->bytes;
		disk_wait_begin(run->group->filesystem, run->started);
	}
	for (size_t bucket = 0; pool->moving_backlogs && bucket < GROUP_BUCKETS; bucket++) {
		for (struct job_group *group = pool->groups[bucket]; group; group = group->next) {
			check_backlog(pool, &group->for_thread, now, wait_for_thread);
			check_backlog(pool, &group->for_memory, now, wait_for_memory);
		}
	}
}

/* Call it when the pool's limit has changed, since waiting jobs may now be allowed to run. */
void schedule_release_all(struct pool *pool)
{
	for (size_t bucket = 0; bucket < GROUP_BUCKETS; bucket++)
		for (struct job_group *group = pool->groups[bucket]; group; group = group->next)
			let_through(pool, group, UINT32_MAX);
}
