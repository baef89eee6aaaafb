/* What the kernel knows of this process's threads. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* How many it may run on. */
unsigned threads_processor_count(void);

/* Whether it has a processor or waits for one, rather than for a disk or a lock. */
bool thread_is_runnable(pid_t thread);
