/*
 * Replacing the program in the running process, which keeps its id. The live state has all that
 * clients hold, and exec keeps the descriptors, so this is a crash that loses nothing.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/disks.h"
#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/daemon/daemon.h"

/* A later release has to keep to these. */
#define PROGRAM_VARIABLE "SHARDNFS_PROGRAM"
#define FAILURE_VARIABLE "SHARDNFS_RESTART_FAILURE"
#define FORMER_PROGRAM "former program"
#define FORMER_ARGUMENTS "former arguments"
#define FORMER_SETTINGS "former settings"
#define ASKER "restart's asker"
#define HANDED_OVER "handed over"
#define WAS_ACTIVE "was active"

/* A call that takes longer is settled by the next daemon. */
#define DRAINING_TIME (250 * NS_PER_MS)

static char *take_variable(const char *name)
{
	const char *value = getenv(name);
	char *copy = value ? must_strdup(value) : NULL;

	unsetenv(name);
	return copy;
}

/* Only this process's main thread uses it. */
static char *restart_failure;

/*
 * A crash of the new program before it serves
 */

enum {
	FALLBACK_SECONDS = 10
};

static const int crash_signals[] = { SIGABRT, SIGFPE, SIGILL, SIGSEGV };
static struct sigaction usual_actions[COUNT_OF(crash_signals)];
static struct daemon *starting;

/*
 * Little of this is safe in a signal handler, but the process is lost otherwise. If it hangs on a
 * mutex that the crash has left locked, the alarm ends it.
 */
static void on_crash(int number)
{
	alarm(FALLBACK_SECONDS);
	log_error("the new program has crashed with SIG%s", sigabbrev_np(number));
	daemon_undo_restart(starting);
	raise(number);
}

static void catch_crashes(struct daemon *daemon)
{
	const struct sigaction action = { .sa_handler = on_crash,
					  .sa_flags = (int)(SA_NODEFER | SA_RESETHAND) };

	starting = daemon;
	for (size_t i = 0; i < COUNT_OF(crash_signals); i++)
		sigaction(crash_signals[i], &action, &usual_actions[i]);
}

static void stop_catching_crashes(void)
{
	for (size_t i = 0; starting && i < COUNT_OF(crash_signals); i++)
		sigaction(crash_signals[i], &usual_actions[i], NULL);
}

/*
 * The restart
 */

void daemon_init_restart(struct daemon *daemon, char **arguments)
{
	handover_init();
	restart_failure = take_variable(FAILURE_VARIABLE);
	daemon->restart.arguments = arguments;
	daemon->restart.program = take_variable(PROGRAM_VARIABLE);
	if (restart_failure) {
		/* A program that is run from a descriptor gets that as its name, and alarms outlast
		 * exec. */
		pthread_setname_np(pthread_self(), "shardnfsd");
		alarm(0);
	}
	if (!daemon_is_on_trial() && handover_peek(handover_key(FORMER_PROGRAM)) >= 0)
		catch_crashes(daemon);
	if (!daemon->restart.program)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval(3) gives it so */
		daemon->restart.program = must_strdup((const char *)getauxval(AT_EXECFN));
}

static void note_silent_disk(void *problem, const struct disk_stats *disk)
{
	if (disk->silent_ns && !*(char **)problem)
		*(char **)problem = must_format(
			"the disk at %s does not answer, and a restart would wait for it",
			disk->name);
}

/* The kernel replaces a program only when all its threads have come back from their disks. */
char *daemon_check_disks(const struct daemon *daemon)
{
	char *problem = NULL;

	if (heartbeat_stays_blocked(&daemon->failover.heartbeat))
		return must_strdup("the state directory's cluster does not answer, or waits for a "
				   "machine that has died");

	disks_each(note_silent_disk, &problem);
	return problem;
}

static char *check_can_be_read_again(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
			       !S_ISDIR(status.st_mode) && strcmp(path, "/dev/null") != 0
		       ? must_format("%s is no file that can be read again", path)
		       : NULL;
}

char *daemon_check_files_last(const struct daemon *daemon)
{
	char *problem = check_can_be_read_again(daemon->settings.config);

	return problem ? problem : check_can_be_read_again(daemon->settings.exports);
}

char *daemon_prepare_restart(struct daemon *daemon)
{
	if (atomic_exchange(&daemon->restart.is_under_way, true))
		return must_strdup("another restart is under way");

	char *problem = daemon_check_files_last(daemon);

	if (!problem)
		problem = daemon_check_disks(daemon);
	if (!problem)
		problem = daemon_try_program(daemon);
	if (!problem)
		problem = daemon_check_disks(daemon);
	if (problem)
		daemon->restart.is_under_way = false;
	return problem;
}

/* Other threads may be reading the environment, so the entries go into a copy. `fd` may be -1. */
static void run_program(struct daemon *daemon, int fd, char **arguments, const char *failure)
{
	size_t count = 0;

	while (environ[count])
		count++;

	char **entries = must_calloc(count + 4, sizeof(*entries));

	memcpy(entries, environ, count * sizeof(*entries));
	entries[count++] = handover_to_exec();
	entries[count++] = must_format(PROGRAM_VARIABLE "=%s", daemon->restart.program);
	entries[count] = failure ? must_format(FAILURE_VARIABLE "=%s", failure) : NULL;
	if (daemon->backend)
		fsal_act_as_self(daemon->backend);
	daemon_pass_privileges();
	if (fd < 0)
		execve(daemon->restart.program, arguments, entries);
	else
		fexecve(fd, arguments, entries);
	log_error("cannot run %s: %s", fd < 0 ? daemon->restart.program : "the former program",
		  strerror(errno));
	for (size_t i = count - 2; i <= count; i++)
		free(entries[i]);
	free(entries);
}

/* It does not pass `former` on, so that a second failure ends the process. */
static void return_to(struct daemon *daemon, int former, char **arguments)
{
	char *failure = log_last_error();

	handover_forget(former);
	fcntl(former, F_SETFD, FD_CLOEXEC);
	log_warning("the restart has failed, so the former program takes over again");
	run_program(daemon, former, arguments, failure);
	free(failure);
}

/* Returns a stream for a file in memory that the next daemon gets under this name. */
static FILE *hand_over_file(const char *name)
{
	int fd = memfd_create(name, MFD_CLOEXEC);

	handover_keep(fd, handover_key("%s", name), HANDOVER_CONTROL);
	return fd < 0 ? NULL : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
}

static void hand_over_mark(const char *name)
{
	handover_keep(memfd_create(name, MFD_CLOEXEC), handover_key("%s", name), HANDOVER_CONTROL);
}

/* If the new program fails because of a flag or a setting, the former one must not fail as well. */
static void hand_over_configuration(struct daemon *daemon)
{
	FILE *out = hand_over_file(FORMER_ARGUMENTS);

	for (char **each = daemon->restart.arguments; out && *each; each++)
		fwrite(*each, 1, strlen(*each) + 1, out);
	if (out)
		fclose(out);
	out = hand_over_file(FORMER_SETTINGS);
	if (!out)
		return;
	pthread_mutex_lock(&daemon->settings_lock);
	settings_print(&daemon->settings, out);
	pthread_mutex_unlock(&daemon->settings_lock);
	fclose(out);
}

/* The process is about to be replaced, so nothing is freed. */
static char **former_arguments(char **otherwise)
{
	int fd = handover_peek(handover_key(FORMER_ARGUMENTS));
	FILE *in = fd < 0 ? NULL : fdopen(fd, "r");
	char **arguments = NULL;

	if (!in)
		return otherwise;
	rewind(in);
	for (size_t count = 0;; count++) {
		arguments = must_resize(arguments, count + 1, sizeof(*arguments));
		arguments[count] = NULL;
		if (getdelim(&arguments[count], &(size_t){ 0 }, '\0', in) < 0) {
			arguments[count] = NULL;
			return arguments;
		}
	}
}

char *daemon_former_settings(void)
{
	int fd = restart_failure ? handover_peek(handover_key(FORMER_SETTINGS)) : -1;

	return fd < 0 ? NULL : must_format("/proc/self/fd/%d", fd);
}

void daemon_restart(struct daemon *daemon, int asker)
{
	int former = open("/proc/self/exe", O_PATH | O_CLOEXEC);

	log_info("restarting as %s", daemon->restart.program);
	handover_keep(asker, handover_key(ASKER), HANDOVER_CONTROL);
	handover_keep(former, handover_key(FORMER_PROGRAM), HANDOVER_CONTROL);
	hand_over_configuration(daemon);
	if (daemon->failover.is_handing_over)
		hand_over_mark(HANDED_OVER);
	else if (daemon->failover.is_fenced)
		hand_over_mark(WAS_ACTIVE);
	if (daemon->backend) {
		net_stop_within(daemon->net, DRAINING_TIME);
		fsal_checkpoint(daemon->backend);
	}
	run_program(daemon, -1, daemon->restart.arguments, NULL);
	return_to(daemon, former, daemon->restart.arguments);
	_exit(EXIT_FAILED);
}

bool daemon_has_handed_over(void)
{
	return handover_peek(handover_key(HANDED_OVER)) >= 0;
}

bool daemon_was_active(void)
{
	return handover_peek(handover_key(WAS_ACTIVE)) >= 0;
}

void daemon_undo_restart(struct daemon *daemon)
{
	int former = daemon_is_on_trial() ? -1 : handover_take(handover_key(FORMER_PROGRAM));

	if (former >= 0) {
		return_to(daemon, former, former_arguments(daemon->restart.arguments));
		_exit(EXIT_FAILED);
	}
}

int daemon_end_restart(char **failure)
{
	int asker = handover_take(handover_key(ASKER));

	stop_catching_crashes();
	handover_forget(asker);
	handover_close_unclaimed(false);
	*failure = restart_failure;
	restart_failure = NULL;
	return asker;
}
