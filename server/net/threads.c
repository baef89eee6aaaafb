#include "server/net/threads.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

unsigned threads_processor_count(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return (unsigned)CPU_COUNT(&allowed);
	return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
}

/* The state's letter follows the name, which is in parentheses: proc_pid_stat(5). */
bool thread_is_runnable(pid_t thread)
{
	char text[64];

	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", (int)thread);

	int fd = open(text, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (fd >= 0)
		close(fd);
	text[length < 0 ? 0 : length] = '\0';
	return strstr(text, ") R ") != NULL;
}
