/* Opening the state directory, and the two locks that keep other daemons out of it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_dir.h"

/* A later release has to keep to these. */
#define DIRECTORY_KEY handover_key("state directory")
#define LOCK_FILE_KEY handover_key("state directory's lock file")

/* A daemon that was just killed holds the lock until its last disk access returns. */
enum {
	LOCK_TRIES = 20,
	LOCK_PAUSE_US = 50 * 1000,
};

struct holder {
	char name[HOST_NAME_MAX + 2];
};

/* The machine that has last locked the file. A directory names none. */
static struct holder holder_in(int fd)
{
	struct holder holder = { "" };

	if (pread(fd, holder.name, sizeof(holder.name) - 1, 0) > 0)
		holder.name[strcspn(holder.name, "\n")] = '\0';
	return holder;
}

static void log_in_use(const struct state_dir *state, struct holder holder)
{
	log_error("another shardnfsd is using the state directory %s%s%s: stop it, or name another "
		  "with --state-dir",
		  state->path, holder.name[0] ? ", on " : "", holder.name);
}

static bool lock(const struct state_dir *state, int fd)
{
	for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) != 0; tries++) {
		if (errno != EWOULDBLOCK) {
			log_error(
				"cannot lock the state directory %s: %s: name one on a local disk "
				"with --state-dir",
				state->path, strerror(errno));
			return false;
		}
		if (tries == LOCK_TRIES) {
			log_in_use(state, holder_in(fd));
			return false;
		}
		usleep(LOCK_PAUSE_US);
	}
	return true;
}

/* The name only serves another daemon's message, so a full disk does not matter. */
static void name_this_machine(int fd)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host));
	if (strcmp(host, holder_in(fd).name) != 0 && ftruncate(fd, 0) == 0)
		dprintf(fd, "%s\n", host);
}

static bool open_lock_file(struct state_dir *state)
{
	state->lock_fd = openat(state->fd, STATE_LOCK_FILE,
				O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	state->has_lock_file = state->lock_fd >= 0;
	return state->has_lock_file;
}

/*
 * On a shared filesystem, a directory's lock may hold only on this machine, and a regular file's
 * holds on all. Earlier releases know only of the directory's.
 */
static bool lock_for_all_machines(struct state_dir *state)
{
	state->lock_fd = handover_take(LOCK_FILE_KEY);
	state->has_lock_file = state->lock_fd >= 0;
	if (state->has_lock_file && state_dir_is_still_locked(state))
		return true;
	if (state->has_lock_file) {
		log_error("the lock on the state directory %s was taken away: %s", state->path,
			  strerror(errno));
		return false;
	}
	open_lock_file(state);

	/* The start fails at the first file that it has to write, with advice for that. */
	if (!state->has_lock_file && errno == EROFS)
		return true;

	/* Nobody holds a file that does not exist, and clients must be able to free some space. */
	if (!state->has_lock_file && (errno == ENOSPC || errno == EDQUOT)) {
		log_warning("cannot make %s/" STATE_LOCK_FILE
			    ": %s: until the next start, a daemon on another machine is not kept "
			    "out of that directory",
			    state->path, strerror(errno));
		return true;
	}
	if (!state->has_lock_file) {
		log_error("cannot write %s/" STATE_LOCK_FILE
			  ": %s: name another state directory with --state-dir",
			  state->path, strerror(errno));
		return false;
	}
	if (!lock(state, state->lock_fd))
		return false;
	name_this_machine(state->lock_fd);
	handover_keep(state->lock_fd, LOCK_FILE_KEY, HANDOVER_CONTROL);
	return true;
}

/* At a restart the lock passes on with the descriptor, so no other daemon can come between. */
static bool is_inherited_directory(const struct state_dir *state)
{
	struct stat inherited;
	struct stat named;

	if (fstat(state->fd, &inherited) == 0 && stat(state->path, &named) == 0 &&
	    inherited.st_dev == named.st_dev && inherited.st_ino == named.st_ino)
		return true;
	log_error("%s is not the state directory in use: to change that, stop the daemon and start "
		  "it again",
		  state->path);
	return false;
}

bool state_dir_open(struct state_dir *state, const char *path)
{
	*state = (struct state_dir){ handover_take(DIRECTORY_KEY), .path = must_strdup(path) };
	if (state->fd >= 0)
		return is_inherited_directory(state) && lock_for_all_machines(state);

	int error = state_dir_make(state->path);

	state->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (state->fd < 0)
		log_error("cannot open the state directory %s: %s: name another with --state-dir",
			  path, strerror(errno == ENOENT && error ? error : errno));
	handover_keep(state->fd, DIRECTORY_KEY, HANDOVER_CONTROL);
	return state->fd >= 0 && state_dir_make_private(state) && lock(state, state->fd) &&
	       lock_for_all_machines(state);
}

bool state_dir_is_inherited(void)
{
	return handover_peek(DIRECTORY_KEY) >= 0;
}

int state_dir_try_lock(struct state_dir *state)
{
	if ((!state->has_lock_file && !open_lock_file(state)) ||
	    flock(state->lock_fd, LOCK_EX | LOCK_NB) != 0)
		return errno;
	if (flock(state->fd, LOCK_EX | LOCK_NB) == 0)
		return 0;

	int error = errno;

	flock(state->lock_fd, LOCK_UN);
	return error;
}

void state_dir_keep_lock(const struct state_dir *state)
{
	name_this_machine(state->lock_fd);
	handover_keep(state->fd, DIRECTORY_KEY, HANDOVER_CONTROL);
	handover_keep(state->lock_fd, LOCK_FILE_KEY, HANDOVER_CONTROL);
}

/* SMB refuses a second lock even to the descriptor that has the first, so it cannot be asked. */
static bool is_on_smb(int fd)
{
	struct statfs status;

	return fstatfs(fd, &status) == 0 && ((uint32_t)status.f_type == CIFS_SUPER_MAGIC ||
					     (uint32_t)status.f_type == SMB2_SUPER_MAGIC);
}

bool state_dir_is_still_locked(const struct state_dir *state)
{
	if (!state->has_lock_file || flock(state->lock_fd, LOCK_EX | LOCK_NB) == 0)
		return true;
	return (errno == EWOULDBLOCK || errno == EACCES) && is_on_smb(state->lock_fd);
}

void state_dir_let_go(struct state_dir *state)
{
	if (state->has_lock_file) {
		handover_forget(state->lock_fd);
		close(state->lock_fd);
	}
	if (state->path && state->fd >= 0) {
		handover_forget(state->fd);
		close(state->fd);
	}
	state->has_lock_file = false;
	state->fd = -1;
}

void state_dir_close(struct state_dir *state)
{
	state_dir_let_go(state);
	free(state->path);
	state->path = NULL;
}
