#include "tools/ctl/tls/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/settings_file.h"
#include "tools/ctl/query.h"

static bool fail(const struct directory *directory, const char *action, const char *name)
{
	log_error("cannot %s %s/%s: %s", action, directory->state.path, name, strerror(errno));
	return false;
}

static bool become_owner(const struct state_dir *state)
{
	struct stat status;

	if (geteuid() != 0 || fstat(state->fd, &status) != 0 || status.st_uid == 0)
		return true;
	if (setegid(status.st_gid) == 0 && seteuid(status.st_uid) == 0)
		return true;
	log_error("cannot act as the owner of %s: %s: run this as the daemon's user", state->path,
		  strerror(errno));
	return false;
}

static bool report_no_authority(const struct state_dir *state)
{
	log_error("%s has no authority: run `shardnfsctl tls init`, or name the daemon's directory "
		  "with --state-dir",
		  state->path);
	return false;
}

static bool is_of_standby(const struct state_dir *state)
{
	json_t *answer = query_quietly(state->path, (const char *[]){ "role" }, 1);
	struct settings_file file;

	settings_file_load(&file, &(struct settings){ 0 });

	bool is_of = answer || file.values.standby;

	settings_file_clear(&file);
	json_decref(answer);
	return is_of;
}

/* A standby's directory may be missing because its filesystem is not mounted. */
static bool open_state(struct state_dir *state, bool create)
{
	if (create && access(state->path, F_OK) != 0 && errno == ENOENT && is_of_standby(state)) {
		log_error("there is no state directory %s: mount its filesystem, and let the "
			  "daemon make it",
			  state->path);
		return false;
	}

	int error = create ? state_dir_make(state->path) : 0;

	state->fd = open(state->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (state->fd >= 0)
		return become_owner(state) && (!create || state_dir_make_private(state));
	if (errno == ENOENT && !create)
		return report_no_authority(state);
	if (errno != ENOENT || !error)
		error = errno;
	log_error("cannot open the state directory %s: %s: %s", state->path, strerror(error),
		  error == EACCES ? "run as root, or as the daemon's user"
				  : "name another with --state-dir");
	return false;
}

bool directory_open(struct directory *directory, const char *state_dir, bool create)
{
	*directory = (struct directory){ { .fd = -1, .path = must_strdup(state_dir) }, .lock = -1 };
	umask(S_IWGRP | S_IWOTH);
	if (!open_state(&directory->state, create) ||
	    (create && !directory_make(directory, TLS_DIRECTORY)))
		return false;
	/* The state directory's own lock is the daemon's. */
	directory->lock =
		openat(directory->state.fd, TLS_DIRECTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory->lock < 0 && errno == ENOENT)
		return report_no_authority(&directory->state);
	return (directory->lock >= 0 && flock(directory->lock, LOCK_EX) == 0) ||
	       fail(directory, "lock", TLS_DIRECTORY);
}

void directory_close(struct directory *directory)
{
	if (directory->lock >= 0)
		close(directory->lock);
	if (directory->state.fd >= 0)
		close(directory->state.fd);
	free(directory->state.path);
	if (seteuid(getuid()) != 0 || setegid(getgid()) != 0)
		log_warning("cannot stop acting as the directory's owner: %s", strerror(errno));
}

bool directory_has(const struct directory *directory, const char *name)
{
	return state_dir_has(&directory->state, name);
}

static bool sync_and_close(int fd)
{
	bool synced = fd >= 0 && fsync(fd) == 0;
	int error = errno;

	if (fd >= 0)
		close(fd);
	errno = error;
	return synced;
}

static bool sync_parent(const struct directory *directory, const char *name)
{
	char *copy = must_strdup(name);
	int fd = openat(directory->state.fd, dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(copy);
	return sync_and_close(fd);
}

bool directory_make(const struct directory *directory, const char *name)
{
	return ((mkdirat(directory->state.fd, name, S_IRWXU) == 0 || errno == EEXIST) &&
		sync_parent(directory, name)) ||
	       fail(directory, "create", name);
}

char *directory_read(const struct directory *directory, const char *name)
{
	int fd = openat(directory->state.fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char *text = NULL;
	size_t size = 0;

	if (fd < 0) {
		fail(directory, "read", name);
		return NULL;
	}

	FILE *file = must(fdopen(fd, "r"));

	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = ferror(file) ? NULL : must_strdup("");
	}
	if (!text)
		fail(directory, "read", name);
	fclose(file);
	return text;
}

static bool write_new_file(int at, const char *name, const char *text, unsigned mode)
{
	/* What a killed command has left may have another mode. */
	unlinkat(at, name, 0);

	int fd = openat(at, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	bool written = fd >= 0 && dprintf(fd, "%s", text) >= 0;

	return sync_and_close(fd) && written;
}

bool directory_write(const struct directory *directory, const char *name, const char *text,
		     unsigned mode)
{
	int at = directory->state.fd;
	char *temporary = must_format("%s.new", name);
	bool written = write_new_file(at, temporary, text, mode) &&
		       renameat(at, temporary, at, name) == 0 && sync_parent(directory, name);

	if (!written) {
		fail(directory, "write", name);
		unlinkat(at, temporary, 0);
	}
	free(temporary);
	return written;
}

bool directory_remove(const struct directory *directory, const char *name)
{
	if (unlinkat(directory->state.fd, name, 0) == 0 ? sync_parent(directory, name)
							: errno == ENOENT)
		return true;
	return fail(directory, "remove", name);
}
