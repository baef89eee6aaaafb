#include "tools/bench/testbed/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/common/tree.h"
#include "tools/bench/testbed/cgroup.h"
#include "tools/ctl/query.h"

#define READY "shardnfsd: ready on port "

enum {
	POLL_US = 2000,
	LINE_SIZE = 512,
};

static void stop(struct private_daemon *daemon)
{
	if (daemon->pid) {
		kill(daemon->pid, SIGTERM);
		while (waitpid(daemon->pid, NULL, 0) < 0 && errno == EINTR)
			continue;
	}
	if (daemon->cgroup)
		rmdir(daemon->cgroup);
	free(daemon->cgroup);
	daemon->cgroup = NULL;
	daemon->pid = 0;
}

void daemon_remove(struct private_daemon *daemon)
{
	fail_remove_cleanup(daemon);
	stop(daemon);
	tree_remove(daemon->home);
	free(daemon->state_dir);
	free(daemon->home);
}

static void clean_up(void *daemon)
{
	daemon_remove(daemon);
}

void daemon_prepare(struct private_daemon *daemon, const char *parent, struct target *target)
{
	if (!parent)
		parent = getenv("TMPDIR");
	if (!parent || !parent[0])
		parent = "/var/tmp";

	char *pattern = must_format("%s/shardnfs-bench-XXXXXX", parent);

	if (!mkdtemp(pattern))
		fail("cannot make a scratch directory in %s: %s: name another with --scratch",
		     parent, strerror(errno));
	daemon->home = must(realpath(pattern, NULL));
	daemon->state_dir = must_format("%s/state", daemon->home);
	free(pattern);
	fail_add_cleanup(clean_up, daemon);
	target->server = address_loopback(true, 0);
	target->export_path = must_format("%s/export", daemon->home);
	target->local_path = must_strdup(target->export_path);
	if (mkdir(target->export_path, S_IRWXU) != 0)
		fail("cannot make %s: %s", target->export_path, strerror(errno));
	if (daemon->owner && (chown(daemon->home, daemon->owner, daemon->owner) != 0 ||
			      chown(target->export_path, daemon->owner, daemon->owner) != 0))
		fail("cannot give %s away: %s", daemon->home, strerror(errno));
}

static void try_program(const char *directory, size_t length, const char *rest,
			char *const *arguments)
{
	execv(must_format("%.*s%s", (int)length, directory, rest), arguments);
}

static void execute(const struct private_daemon *daemon, char *const *arguments)
{
	char self[PATH_MAX] = "";

	if (daemon->program) {
		execv(daemon->program, arguments);
		return;
	}
	if (readlink("/proc/self/exe", self, sizeof(self) - 1) > 0) {
		try_program(self, (size_t)(strrchr(self, '/') - self), "/shardnfsd", arguments);
		try_program(self, (size_t)(strrchr(self, '/') - self), "/../sbin/shardnfsd",
			    arguments);
	}
	execvp("shardnfsd", arguments);
}

/* It gets its own process group, so that Ctrl-C reaches only us, and we stop it cleanly. */
static void __attribute__((noreturn))
become_daemon(const struct private_daemon *daemon, const struct trial *trial, const char *directory,
	      int log)
{
	char *arguments[2 * PARAMETERS] = {
		"shardnfsd",
		"--config=/dev/null",
		"--port=0",
		"--portmap=off",
		must_format("--state-dir=%s", daemon->state_dir),
		daemon->exports_file ? NULL : "--locks=off",
		daemon->exports_file ? NULL : "--options=rw,insecure,no_root_squash",
	};
	size_t count = 0;

	while (arguments[count])
		count++;
	for (size_t i = 0; i < PARAMETERS; i++)
		if (parameters[i].scope >= DAEMON_FLAG)
			arguments[count++] = must_format("--%s=%s", parameters[i].name,
							 trial_show(trial, i).text);
	if (daemon->export_options)
		arguments[count++] = must_format("--options=%s", daemon->export_options);
	if (daemon->owner)
		arguments[count++] = must_format("--options=all_squash,anonuid=%u,anongid=%u",
						 daemon->owner, daemon->owner);
	arguments[count] = daemon->exports_file ? must_format("--exports=%s", daemon->exports_file)
						: (char *)directory;
	if (daemon->runs_as_owner &&
	    (setgroups(0, NULL) != 0 || setgid(daemon->owner) != 0 || setuid(daemon->owner) != 0))
		_exit(EXIT_FAILURE);
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(log, STDERR_FILENO);
	if (daemon->preload)
		setenv("LD_PRELOAD", daemon->preload, true);
	if (!daemon->cgroup || cgroup_join(daemon->cgroup))
		execute(daemon, arguments);
	dprintf(STDERR_FILENO, "%s: it belongs beside this program, or in PATH\n", strerror(errno));
	_exit(EXIT_FAILURE);
}

/* Returns 0 until the daemon is ready. Leaves the log's last line in `line`. */
static uint16_t port_in_log(const char *path, char line[LINE_SIZE])
{
	FILE *log = must(fopen(path, "re"));
	uint16_t port = 0;

	while (!port && fgets(line, LINE_SIZE, log))
		if (strncmp(line, READY, strlen(READY)) == 0)
			port = (uint16_t)strtoul(line + strlen(READY), NULL, 10);
	fclose(log);
	line[strcspn(line, "\n")] = '\0';
	return port;
}

static void start(struct private_daemon *daemon, const struct trial *trial, struct target *target)
{
	char *path = must_format("%s/log", daemon->home);
	int log = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
	pid_t pid = log < 0 ? -1 : fork();
	char line[LINE_SIZE] = "";

	if (pid < 0)
		fail("cannot start shardnfsd: %s", strerror(errno));
	if (pid == 0)
		become_daemon(daemon, trial, target->export_path, log);
	close(log);
	daemon->pid = pid;
	for (target->server.port = 0; !target->server.port; usleep(POLL_US)) {
		if (waitpid(pid, NULL, WNOHANG) == pid)
			daemon->pid = 0;
		target->server.port = port_in_log(path, line);
		if (!daemon->pid)
			fail("cannot start shardnfsd: %s", line);
		fail_if_interrupted();
	}
	free(path);
}

static void apply_live_settings(const struct private_daemon *daemon, const struct trial *trial)
{
	for (size_t i = 0; i < PARAMETERS; i++) {
		if (parameters[i].scope != DAEMON_LIVE ||
		    trial_get(trial, i) == trial_get(&daemon->current, i))
			continue;

		struct value_text value = trial_show(trial, i);
		json_t *answer =
			query_quietly(daemon->state_dir,
				      (const char *[]){ "set", parameters[i].name, value.text }, 3);

		fail_if_interrupted();
		if (query_exit_status(answer) != EXIT_SUCCESS)
			fail("the daemon did not take %s %s", parameters[i].name, value.text);
		json_decref(answer);
	}
}

void daemon_empty_cache(struct private_daemon *daemon)
{
	struct trial wanted = daemon->current;
	struct trial tiny = wanted;

	tiny.drc_max_bytes = parameters[INDEX_OF(drc_max_bytes)].min;
	apply_live_settings(daemon, &tiny);
	daemon->current = tiny;
	apply_live_settings(daemon, &wanted);
	daemon->current = wanted;
}

bool daemon_configure(struct private_daemon *daemon, const struct trial *trial,
		      struct target *target, char why[REASON_SIZE])
{
	if (daemon->pid && trial->memory == daemon->current.memory &&
	    trial->max_xfer == daemon->current.max_xfer) {
		apply_live_settings(daemon, trial);
	} else {
		stop(daemon);
		if (trial->memory != AUTO && !(daemon->cgroup = cgroup_new(trial->memory))) {
			snprintf(why, REASON_SIZE, "no cgroup limit can be set here: %s",
				 strerror(errno));
			return false;
		}
		start(daemon, trial, target);
	}
	daemon->current = *trial;
	return true;
}
