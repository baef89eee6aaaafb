#include "server/base/state_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/handover.h"
#include "server/base/log.h"
#include "server/base/memory.h"

/* A daemon that was just killed holds the lock until its last disk access returns. */
enum {
	LOCK_TRIES = 20,
	LOCK_PAUSE_US = 50 * 1000,
};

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

	if (is_real_root())
		return must_strdup(STATE_DIR_OF_ROOT);
	if (state_home && state_home[0] == '/')
		return must_format("%s/shardnfs", state_home);
	if (!home || !home[0]) {
		/* cppcheck-suppress getpwuidCalled ; no other thread runs yet */
		const struct passwd *user = getpwuid(geteuid());

		home = user ? user->pw_dir : "";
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

static bool is_empty(const char *path)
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
	if ((is_empty(state->path) || has_own_key(state)) && fchmod(state->fd, S_IRWXU) == 0)
		return true;
	log_error("the state directory %s is open to other users: name an empty directory with "
		  "--state-dir, or chmod 700 it",
		  state->path);
	return false;
}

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

/*
 * On a shared filesystem, a directory's lock holds only on this machine, and a regular file's on
 * all. Earlier releases know only of the directory's.
 */
static bool lock_for_all_machines(struct state_dir *state)
{
	uint64_t key = handover_key("state directory's lock file");

	state->lock_fd = handover_take(key);
	state->has_lock_file = state->lock_fd >= 0;
	if (state->has_lock_file)
		return true;
	state->lock_fd = openat(state->fd, STATE_LOCK_FILE,
				O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	state->has_lock_file = state->lock_fd >= 0;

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
	handover_keep(state->lock_fd, key, HANDOVER_CONTROL);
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
		  "it "
		  "again",
		  state->path);
	return false;
}

bool state_dir_open(struct state_dir *state, const char *path)
{
	uint64_t key = handover_key("state directory");

	*state = (struct state_dir){ handover_take(key), .path = must_strdup(path) };
	if (state->fd >= 0)
		return is_inherited_directory(state) && lock_for_all_machines(state);

	int error = state_dir_make(state->path);

	state->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (state->fd < 0)
		log_error("cannot open the state directory %s: %s: name another with --state-dir",
			  path, strerror(errno == ENOENT && error ? error : errno));
	handover_keep(state->fd, key, HANDOVER_CONTROL);
	return state->fd >= 0 && state_dir_make_private(state) && lock(state, state->fd) &&
	       lock_for_all_machines(state);
}

void state_dir_close(struct state_dir *state)
{
	if (state->has_lock_file) {
		handover_forget(state->lock_fd);
		close(state->lock_fd);
	}
	if (state->path && state->fd >= 0) {
		handover_forget(state->fd);
		close(state->fd);
	}
	free(state->path);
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

struct sockaddr_un state_dir_socket_address(int directory)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path),
		 "/proc/self/fd/%d/" STATE_CONTROL_SOCKET, directory);
	return address;
}
