/*
 * Work that touches disks, for a caller that has to go on even if one of them hangs, as at a start
 * or a reload. The work runs on a thread of its own, which is left behind if it takes too long.
 */
#pragma once

#include <stdbool.h>

struct disk_task;

/*
 * Returns true once `work` has run. Returns false after DISK_SILENT_SECONDS instead, and then
 * `argument` belongs to the thread, which passes it to `discard`, if any, when the work ends.
 */
bool disk_task_run(void (*work)(struct disk_task *task, void *argument), void *argument,
		   void (*discard)(void *argument));

/*
 * The work calls this before it touches a path, so that the right disk is blamed. If it returns
 * false, that disk is known not to answer, and the work should end. `task` is its struct disk_task.
 */
bool disk_task_may_touch(void *task, const char *path);

/* Waits for the threads that were left behind. */
void disk_tasks_await(void);
