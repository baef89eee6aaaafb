#include "server/base/state_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sys/stat.h>
#include <unistd.h>

#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"

/* Tells the real root from root in an ordinary user's namespace, who does not own /var/lib. */
static bool is_real_root(void)
{
	struct stat status;

	return geteuid() == 0 && (stat("/var/lib", &status) != 0 || status.st_uid == 0);
}

char *state_dir_default_path(void)
{
	const char *state_home = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");
	char strings[4 * PATH_MAX];

	if (is_real_root())
		return must_strdup(STATE_DIR_OF_ROOT);
	if (state_home && state_home[0] == '/')
		return must_format("%s/shardnfs", state_home);
	if (!home || !home[0]) {
		struct passwd entry;
		struct passwd *user;
		int error = getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &user);

		home = !error && user ? user->pw_dir : "";
	}
	return must_format("%s/.local/state/shardnfs", home);
}

/* Without this, a power cut could lose a new directory, and the handle key in it. */
static void sync_parent(const char *path)
{
	char *above = must_format("%s/..", path);
	int fd = open(above, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(above);
}

int state_dir_make(char *path)
{
	int error = 0;

	for (char *end = path; *end;) {
		end = strchrnul(end + 1, '/');

		char kept = *end;

		*end = '\0';
		if (mkdir(path, S_IRWXU) == 0)
			sync_parent(path);
		else if (errno != EEXIST && !error)
			error = errno;
		*end = kept;
	}
	return error;
}

bool state_dir_is_empty(const char *path)
{
	DIR *directory = opendir(path);
	unsigned names = 0;

	if (!directory)
		return false;
	for (const struct dirent *entry; (entry = readdir(directory));)
		names += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
			 strcmp(entry->d_name, "lost+found") != 0;
	closedir(directory);
	return names == 0;
}

static bool has_own_key(const struct state_dir *state)
{
	struct stat status;

	return fstatat(state->fd, STATE_KEY_FILE, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       status.st_uid == geteuid();
}

/*
 * Anyone who can read the key can forge file handles, so the directory must be private. Its mode is
 * changed only if it is empty or already holds our key, as it may otherwise have other users.
 */
bool state_dir_make_private(const struct state_dir *state)
{
	struct stat status;

	if (fstat(state->fd, &status) != 0 || status.st_uid != geteuid()) {
		log_error("the state directory %s belongs to another user: name your own with "
			  "--state-dir",
			  state->path);
		return false;
	}
	if (!(status.st_mode & (S_IRWXG | S_IRWXO)))
		return true;
	if ((state_dir_is_empty(state->path) || has_own_key(state)) &&
	    fchmod(state->fd, S_IRWXU) == 0)
		return true;
	log_error("the state directory %s is open to other users: name an empty directory with "
		  "--state-dir, or chmod 700 it",
		  state->path);
	return false;
}

void state_dir_read_boot_id(char *id, size_t room)
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

	if (fd < 0 || read(fd, id, room) <= 0)
		log_warning("cannot read the kernel's boot id: %s", strerror(errno));
	if (fd >= 0)
		close(fd);
}

bool state_dir_has(const struct state_dir *state, const char *name)
{
	struct stat status;

	return fstatat(state->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT;
}

/* A descriptor from before an eviction cannot write, so the caller need not check again. */
int state_dir_open_to_write(const struct state_dir *state, const char *name, int flags)
{
	fence_await();

	int fd = openat(state->fd, name, flags | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
			S_IRUSR | S_IWUSR);

	fence_await();
	return fd;
}

bool state_dir_remove(const struct state_dir *state, const char *name)
{
	fence_await();
	return unlinkat(state->fd, name, 0) == 0 || errno == ENOENT;
}
