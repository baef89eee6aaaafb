/*
 * The trial before a restart. The child reads the settings and the exports, and opens any new port,
 * while this daemon goes on serving. It says so through a pipe, since any program can exit with 0.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/daemon/daemon.h"

/* A later release has to keep to these, as the daemon before it is the one that tries it. */
#define TRIAL_VARIABLE "SHARDNFS_TRIAL"
#define PLACE_FORMAT "%s:%u\n"
#define PASSED "the trial has passed\n"

enum {
	TIMEOUT_SECONDS = 20,
	OUTPUT_MAX = 8192,
	EXIT_POLL_US = 1000,
};

bool daemon_is_on_trial(void)
{
	return getenv(TRIAL_VARIABLE) != NULL;
}

char *daemon_list_mistakes(const struct loaded *loaded)
{
	char *list;
	size_t size;
	FILE *out = must(open_memstream(&list, &size));

	for (size_t i = 0; i < loaded->diagnostics.count; i++) {
		const struct export_diagnostic *each = &loaded->diagnostics.items[i];

		if (each->severity == EXPORT_ERROR)
			fprintf(out, PLACE_FORMAT, each->place.file, each->place.line);
	}
	fclose(out);
	return must(list);
}

/* A mistake is known by its place, since another release may word it differently. */
static bool has_new_mistake(const struct export_diagnostics *diagnostics)
{
	const char *known = getenv(TRIAL_VARIABLE);
	bool is_new = false;

	for (size_t i = 0; known && !is_new && i < diagnostics->count; i++) {
		const struct export_diagnostic *each = &diagnostics->items[i];

		if (each->severity != EXPORT_ERROR)
			continue;

		char *line = must_format("\n" PLACE_FORMAT, each->place.file, each->place.line);

		is_new = !strstr(known, line);
		free(line);
	}
	return is_new;
}

/* An ordinary start would serve the other lines, and clients would lose these exports. */
void daemon_end_trial(const struct loaded *loaded, bool can_start)
{
	if (can_start && has_new_mistake(&loaded->diagnostics)) {
		log_error("the exports have new mistakes");
		can_start = false;
	}
	if (can_start)
		fputs(PASSED, stderr);
	_exit(can_start ? EXIT_DONE : EXIT_FAILED);
}

/* The caller frees the array, but not its entries. */
static char **environment_with(char *first, char *second)
{
	size_t count = 0;

	while (environ[count])
		count++;

	char **entries = must_calloc(count + 3, sizeof(*entries));

	memcpy(entries, environ, count * sizeof(*entries));
	entries[count] = first;
	entries[count + 1] = second;
	return entries;
}

/* Returns 0 or an errno value. */
static int start_child(struct daemon *daemon, int output, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int list;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	pthread_mutex_lock(&daemon->reload_lock);

	char *trial = must_format(TRIAL_VARIABLE "=1\n%s", daemon->restart.known_mistakes);

	pthread_mutex_unlock(&daemon->reload_lock);

	char *descriptors = handover_to_child(&actions, &list);
	char **environment = environment_with(descriptors, trial);

	if (daemon->backend)
		fsal_act_as_self(daemon->backend);
	daemon_pass_privileges();

	int error = posix_spawn(child, daemon->restart.program, &actions, NULL,
				daemon->restart.arguments, environment);

	posix_spawn_file_actions_destroy(&actions);
	close(list);
	free(environment);
	free(trial);
	free(descriptors);
	return error;
}

/* Keeps the end of the output, which has the cause. False if the child takes too long. */
static bool read_output(int fd, char text[OUTPUT_MAX], uint64_t deadline)
{
	size_t length = 0;

	for (uint64_t now; (now = clock_now()) < deadline;) {
		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1,
			 (int)((deadline - now) / NS_PER_MS)) <= 0)
			continue;

		ssize_t got = read(fd, text + length, OUTPUT_MAX - 1 - length);

		if (got <= 0)
			return true;
		length += (size_t)got;
		text[length] = '\0';
		if (length == OUTPUT_MAX - 1) {
			length /= 2;
			memmove(text, text + OUTPUT_MAX - 1 - length, length + 1);
		}
	}
	return false;
}

/* A child may close its output long before it ends. */
static bool await_exit(pid_t child, int *status, uint64_t deadline)
{
	while (waitpid(child, status, WNOHANG) == 0) {
		if (clock_now() >= deadline)
			return false;
		usleep(EXIT_POLL_US);
	}
	return true;
}

/* A child that is stuck on a disk may never end, so one that is killed is not waited for long. */
static char *await_child(const char *program, pid_t child, int output)
{
	uint64_t deadline = clock_now() + TIMEOUT_SECONDS * NS_PER_SECOND;
	char text[OUTPUT_MAX] = "";
	int status = 0;

	if (!read_output(output, text, deadline) || !await_exit(child, &status, deadline)) {
		kill(child, SIGKILL);
		await_exit(child, &status, clock_now() + NS_PER_SECOND);
		return must_format("%s was not ready after %d s\n%s", program, TIMEOUT_SECONDS,
				   text);
	}
	if (WIFSIGNALED(status))
		return must_format("%s ended with the signal \"%s\"\n%s", program,
				   strsignal(WTERMSIG(status)), text);
	if (WEXITSTATUS(status))
		return must_format("%s ended with status %d\n%s", program, WEXITSTATUS(status),
				   text);
	return strstr(text, PASSED)
		       ? NULL
		       : must_format("%s is no shardnfsd that can take over\n%s", program, text);
}

char *daemon_try_program(struct daemon *daemon)
{
	const char *program = daemon->restart.program;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return must_format("cannot make a pipe: %s", strerror(errno));

	int error = start_child(daemon, ends[1], &child);

	close(ends[1]);

	char *problem = error ? must_format("cannot run %s: %s", program, strerror(error))
			      : await_child(program, child, ends[0]);

	close(ends[0]);
	return problem;
}
