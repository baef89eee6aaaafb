#include "server/base/disk_task.h"

#include <signal.h>
#include <stdlib.h>

#include "server/base/disks.h"
#include "server/base/memory.h"
#include "server/base/wait.h"

struct disk_task {
	void (*work)(struct disk_task *task, void *argument);
	void *argument;
	void (*discard)(void *argument);

	/* Guarded by the lock. */
	uint64_t disk;
	uint64_t touched_at;
	bool done;
	bool left_behind;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_ended = PTHREAD_COND_INITIALIZER;
static unsigned left_behind_count;

bool disk_task_may_touch(void *argument, const char *path)
{
	struct disk_task *task = argument;
	uint64_t disk = disk_of_path(path);

	pthread_mutex_lock(&lock);

	bool may = !task->left_behind && !disk_is_silent(disk);

	if (may && disk != task->disk) {
		task->disk = disk;
		task->touched_at = clock_now();
	}
	pthread_mutex_unlock(&lock);
	return may;
}

static void *run(void *argument)
{
	struct disk_task *task = argument;

	task->work(task, task->argument);
	pthread_mutex_lock(&lock);
	task->done = true;
	if (task->left_behind) {
		disk_wait_end(task->disk);
		if (task->discard)
			task->discard(task->argument);
		free(task);
		left_behind_count--;
	}
	pthread_cond_broadcast(&one_ended);
	pthread_mutex_unlock(&lock);
	return NULL;
}

/* The thread may outlast the start, and must not take the signals that stop the daemon. */
static bool start_thread(struct disk_task *task, pthread_t *thread)
{
	pthread_attr_t attributes;
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SIGBUS); /* the work may write to a mapped file of the state directory */
	sigdelset(&all, SIGSEGV); /* a restart catches this, to go back to the former program */
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);

	bool started = pthread_create(thread, &attributes, run, task) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

/* Returns false if the task has been left behind. */
static bool await(struct disk_task *task)
{
	const uint64_t limit = DISK_SILENT_SECONDS * NS_PER_SECOND;

	pthread_mutex_lock(&lock);
	for (uint64_t waited; !task->done && (waited = clock_now() - task->touched_at) < limit;)
		wait_at_most(&one_ended, &lock, limit - waited);

	bool done = task->done;

	if (!done) {
		task->left_behind = true;
		left_behind_count++;
		disk_wait_begin(task->disk, task->touched_at);
	}
	pthread_mutex_unlock(&lock);
	return done;
}

bool disk_task_run(void (*work)(struct disk_task *task, void *argument), void *argument,
		   void (*discard)(void *argument))
{
	struct disk_task *task = must_malloc(sizeof(*task));
	pthread_t thread;

	*task = (struct disk_task){ work, argument, discard, .touched_at = clock_now() };
	if (!start_thread(task, &thread)) {
		work(task, argument);
	} else if (await(task)) {
		pthread_join(thread, NULL);
	} else {
		pthread_detach(thread);
		return false;
	}
	free(task);
	return true;
}

void disk_tasks_await(void)
{
	pthread_mutex_lock(&lock);
	while (left_behind_count)
		pthread_cond_wait(&one_ended, &lock);
	pthread_mutex_unlock(&lock);
}
