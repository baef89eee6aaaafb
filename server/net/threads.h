/* What the kernel knows of this process's threads. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The number of processors that the process may run on. */
unsigned threads_processor_count(void);

/* Whether the thread is running or waiting for a processor, rather than for a disk or a lock. */
bool thread_is_runnable(pid_t thread);
