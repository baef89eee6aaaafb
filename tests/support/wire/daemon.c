#include "tests/support/wire/daemon.h"

#include <fcntl.h>
#include <glob.h>
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/scratch.h"
#include "tests/support/wire/basics.h"
#include "tests/support/wire/local.h"

enum {
	WORDS_MAX = 64
};

struct command {
	const char *words[WORDS_MAX + 1];
	int count;
};

static void add(struct command *command, const char *const *words)
{
	for (; words && *words; words++) {
		require(command->count < WORDS_MAX, "too many words for one command");
		command->words[command->count++] = *words;
	}
}

static struct command *new_command(const char *const *words)
{
	struct command *command = keep(sizeof(*command));

	add(command, words);
	return command;
}

static void add_default(struct command *command, const char *const *flags, const char *flag,
			const char *value)
{
	for (; flags && *flags; flags++)
		if (strcmp(*flags, flag) == 0)
			return;
	add(command, WORDS(flag, value));
}

static const char *const *command_line(const struct daemon *daemon, const char *const *flags)
{
	struct command *command =
		new_command(daemon->program ? daemon->program : WORDS(program_built("shardnfsd")));

	if (daemon->state[0])
		add_default(command, flags, "--state-dir", daemon->state);
	add_default(command, flags, "-p", keep_text("%u", daemon->port));
	add_default(command, flags, "--portmap", "off");
	if (daemon->directory[0])
		add_default(command, flags, "-o", "rw,no_root_squash,insecure");
	add(command, flags);
	if (daemon->directory[0])
		add(command, WORDS(daemon->directory));
	return command->words;
}

void daemon_prepare(struct daemon *daemon, const char *log_path)
{
	*daemon = (struct daemon){ .log_path = log_path };
	scratch_directory(daemon->directory);
	scratch_directory(daemon->state);
	must(chmod(daemon->state, 0700));
}

static bool is_ready(struct daemon *daemon)
{
	static const char announcement[] = "shardnfsd: ready on port ";
	const char *log = daemon_log(daemon);
	const char *line = strstr(log, announcement);

	require(waitpid(daemon->pid, NULL, WNOHANG) == 0, "the daemon did not start: %.1000s", log);
	if (!line || !strchr(line, '\n'))
		return false;
	daemon->port = (uint16_t)strtoul(line + strlen(announcement), NULL, 10);
	return true;
}

void daemon_launch(struct daemon *daemon, const char *const *flags)
{
	int log = open(daemon->log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);

	must(log);
	require(!daemon->pid, "the daemon runs already");
	daemon->flags = new_command(flags)->words;
	daemon->pid =
		program_start(command_line(daemon, flags), log, log, daemon->descriptor_limit);
	close(log);
}

void daemon_start(struct daemon *daemon, const char *const *flags)
{
	daemon_launch(daemon, flags);
	wait_until(is_ready(daemon));
}

struct outcome daemon_try(const struct daemon *daemon, const char *const *flags)
{
	return program_try(command_line(daemon, flags));
}

static void expect_end(struct daemon *daemon, int expected)
{
	int status = program_wait(daemon->pid);

	daemon->pid = 0;
	ck_assert_msg(status == expected, "the daemon ended with %d, not %d", status, expected);
	ck_assert_msg(!strstr(daemon_log(daemon), "Sanitizer"), "a sanitizer reported a fault");
}

static void send_signal(const struct daemon *daemon, int signal)
{
	require(daemon->pid > 0, "the daemon does not run");
	must(kill(daemon->pid, signal));
}

void daemon_await_exit(struct daemon *daemon)
{
	expect_end(daemon, EXIT_SUCCESS);
}

void daemon_stop(struct daemon *daemon)
{
	send_signal(daemon, SIGTERM);
	daemon_await_exit(daemon);
}

void daemon_kill(struct daemon *daemon)
{
	send_signal(daemon, SIGKILL);
	expect_end(daemon, 128 + SIGKILL);
}

char *daemon_log(const struct daemon *daemon)
{
	return local_contents(daemon->log_path, NULL);
}

struct outcome daemon_control(const struct daemon *daemon, const char *const *words)
{
	struct command *command =
		new_command(WORDS(program_built("shardnfsctl"), "--state-dir", daemon->state));

	add(command, words);
	return program_try(command->words);
}

void daemon_restart(const struct daemon *daemon)
{
	struct outcome outcome = daemon_control(daemon, WORDS("restart"));

	require(outcome.status == 0, "the restart failed: %.1000s", outcome.errors);
}

void daemon_lose_live_state(const struct daemon *daemon)
{
	require(!daemon->pid, "the daemon still runs");
	must(unlink(keep_text("%s/live-state", daemon->state)));
}

/* Tests poll this, and starting shardnfsctl each time would be most of their cost. */
static json_t *ask_for_statistics(const struct daemon *daemon)
{
	static const char request[] = "stats";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int directory = open(daemon->state, O_PATH | O_CLOEXEC);
	int control = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	must(directory);
	/* The directory's own path may be too long for a socket address. */
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/control", directory);
	must(connect(control, (struct sockaddr *)&address, sizeof(address)));
	must(send(control, request, sizeof(request), MSG_NOSIGNAL));
	must(shutdown(control, SHUT_WR));

	FILE *stream = fdopen(control, "r");
	json_error_t error;
	json_t *answer =
		json_loadf(stream, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &error);

	require(answer, "stats gave no JSON: %s", error.text);
	fclose(stream);
	close(directory);
	return answer;
}

int64_t daemon_statistic(const struct daemon *daemon, const char *name)
{
	json_t *all = ask_for_statistics(daemon);
	const json_t *value = json_object_get(all, "stats");

	for (char *rest = keep_text("%s", name); rest;)
		value = json_object_get(value, strsep(&rest, "."));
	require(json_is_integer(value), "stats has no number %s", name);

	int64_t number = json_integer_value(value);

	json_decref(all);
	return number;
}

int daemon_open_files(const struct daemon *daemon, const char *prefix)
{
	glob_t links;
	int count = 0;

	ck_assert_int_eq(glob(keep_text("/proc/%d/fd/*", daemon->pid), 0, NULL, &links), 0);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		char path[PATH_MAX] = "";

		if (readlink(links.gl_pathv[i], path, sizeof(path) - 1) > 0)
			count += strncmp(path, prefix, strlen(prefix)) == 0;
	}
	globfree(&links);
	return count;
}
