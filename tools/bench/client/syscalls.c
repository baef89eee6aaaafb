/* The client that makes system calls on a mount or a local path, one thread per call in flight. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "tools/bench/client/client.h"
#include "tools/bench/client/remount.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/common/tree.h"
#include "tools/bench/workloads/pattern.h"

struct connection_file {
	int fd;
	pthread_mutex_t generator_lock;
};

struct syscalls {
	struct client client;
	char *mount_point; /* NULL unless the mount is ours */
	char *path;
	int fd;
	atomic_bool stop;
	struct connection_file files[];
};

struct worker {
	struct syscalls *client;
	struct generator *generator;
	pthread_t thread;
	struct iostats stats;
	uint8_t *buffer;
	const char *failed; /* NULL, or the action that failed */
	int error; /* its errno, or 0 if the data at `offset` was wrong */
	uint64_t offset;
};

static void check(bool succeeded, const char *what, const char *path)
{
	if (!succeeded)
		fail("cannot %s %s: %s", what, path, strerror(errno));
}

static struct syscalls *self_of(struct client *client)
{
	return (struct syscalls *)client;
}

static const char *root_path(const struct syscalls *self)
{
	return self->mount_point ? self->mount_point : self->client.target->local_path;
}

/* NFS renames a removed file that is still open to .nfsXXXX, which would make rmdir fail. */
static void close_files(void *context)
{
	struct syscalls *self = context;

	for (struct connection_file *each = self->files;
	     each < self->files + self->client.trial->connections; each++) {
		if (each->fd >= 0)
			close(each->fd);
		each->fd = -1;
	}
}

static void unmount(struct client *client)
{
	struct syscalls *self = self_of(client);

	fail_remove_cleanup(self);
	close_files(self);
	if (self->fd >= 0)
		close(self->fd);
	if (self->mount_point)
		remount_unmount(self->mount_point);
	free(self->mount_point);
	free(self->path);
	free(self);
}

static void clean_up(void *client)
{
	unmount(client);
}

static struct client *mount(const struct target *target, const struct trial *trial,
			    char why[REASON_SIZE])
{
	char *mount_point = trial->client == KERNEL ? remount_mount(target, trial, why) : NULL;

	if (trial->client == KERNEL && !mount_point)
		return NULL;

	struct syscalls *self =
		must_calloc(1, sizeof(*self) + trial->connections * sizeof(struct connection_file));

	self->client = (struct client){ &syscalls_client, target, trial };
	self->mount_point = mount_point;
	self->path = must_format("%s/%s", root_path(self), target->directory);
	self->fd = -1;
	for (unsigned i = 0; i < trial->connections; i++)
		self->files[i] = (struct connection_file){ -1, PTHREAD_MUTEX_INITIALIZER };
	fail_add_cleanup(clean_up, self);
	return &self->client;
}

static uint64_t free_bytes(struct client *client)
{
	struct statvfs status;

	check(statvfs(root_path(self_of(client)), &status) == 0, "examine",
	      root_path(self_of(client)));
	return (uint64_t)status.f_bavail * status.f_frsize;
}

static void enter_directory(struct client *client, bool is_new)
{
	struct syscalls *self = self_of(client);

	check(!is_new || mkdir(self->path, S_IRWXU) == 0, "make", self->path);
	self->fd = open(self->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	check(self->fd >= 0, "open", self->path);
}

static void remove_directory(struct client *client)
{
	close_files(client);
	tree_remove(self_of(client)->path);
}

/* O_NOFOLLOW, because other clients of the server can put symbolic links in the directory. */
static int open_flags(const struct trial *trial)
{
	return O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | (trial->stable ? O_SYNC : 0);
}

static void open_file(struct client *client, unsigned connection, const char *name, bool recreate)
{
	struct syscalls *self = self_of(client);
	int *fd = &self->files[connection].fd;

	if (*fd >= 0)
		close(*fd);
	if (recreate)
		unlinkat(self->fd, name, 0);
	*fd = openat(self->fd, name, open_flags(client->trial), S_IRUSR | S_IWUSR);
	check(*fd >= 0, "open a file in", self->path);
	if (workload_reads_from_disk(client->trial))
		posix_fadvise(*fd, 0, 0, POSIX_FADV_DONTNEED);
}

static bool record_error(struct worker *worker, bool succeeded, const char *what)
{
	if (!succeeded) {
		worker->failed = what;
		worker->error = errno;
	}
	return succeeded;
}

static bool move_data(struct worker *worker, int fd, const struct operation *operation,
		      bool reading)
{
	unsigned file = worker->generator->file;

	for (uint64_t at = operation->offset, end = at + operation->length; at < end;) {
		size_t length = end - at < PATTERN_RUN ? end - at : PATTERN_RUN;
		ssize_t moved = reading ? pread(fd, worker->buffer, length, (off_t)at)
					: pwrite(fd, pattern_at(file, at), length, (off_t)at);

		if (!record_error(worker, moved >= 0, reading ? "read in" : "write in"))
			return false;

		size_t right = reading ? pattern_matches(file, at, worker->buffer, (size_t)moved)
				       : (size_t)moved;

		at += right;
		worker->stats.bytes += operation->is_counted ? right : 0;
		worker->offset = at;
		errno = 0;
		if (!record_error(worker, moved > 0 && right == (size_t)moved, "verify"))
			return false;
	}
	return true;
}

static bool list(int directory, uint64_t expected, bool examines)
{
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	unsigned names = 0;
	struct stat status;

	if (!listing)
		return false;
	errno = ENOENT;
	for (const struct dirent *entry; (entry = readdir(listing));)
		names += !examines || fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
	closedir(listing);
	return names >= expected;
}

/* What an operation has made so far. */
struct made {
	int fd; /* -1, or its latest file */
	bool is_in_tree;
	unsigned tree_names; /* that it has made or removed in its directory */
	char path[2 * NAME_SIZE];
};

static void close_made(struct made *made)
{
	if (made->fd >= 0)
		close(made->fd);
	made->fd = -1;
}

/* Closes the last file, and returns the path of the next. */
static const char *next_file(const struct operation *operation, struct made *made)
{
	char name[NAME_SIZE];

	close_made(made);
	if (!made->is_in_tree)
		return operation->name;
	workload_tree_name(made->tree_names++, name);
	snprintf(made->path, sizeof(made->path), "%s/%s", operation->name, name);
	return made->path;
}

static bool run_step(struct worker *worker, const struct operation *operation, enum step step,
		     struct made *made)
{
	const struct syscalls *self = worker->client;
	const struct trial *trial = self->client.trial;
	int fd = made->fd >= 0 ? made->fd : self->files[worker->generator->connection].fd;
	struct stat status;

	switch (step) {
	case STEP_GETATTR:
		return record_error(worker, fstat(fd, &status) == 0, "examine a file in");
	case STEP_LOOKUP:
		return record_error(worker, fstatat(self->fd, operation->name, &status, 0) == 0,
				    "find a name in");
	case STEP_CREATE:
		made->fd = openat(self->fd, next_file(operation, made), open_flags(trial),
				  S_IRUSR | S_IWUSR);
		return record_error(worker, made->fd >= 0, "create a file in");
	case STEP_REMOVE:
		return record_error(worker, unlinkat(self->fd, next_file(operation, made), 0) == 0,
				    "remove a file in");
	case STEP_SETATTR:
		return record_error(worker, fchmod(fd, S_IRUSR) == 0, "change a mode in");
	case STEP_MKDIR:
		made->is_in_tree = true;
		return record_error(worker, mkdirat(self->fd, operation->name, S_IRWXU) == 0,
				    "make a directory in");
	case STEP_RMDIR:
		return record_error(worker, unlinkat(self->fd, operation->name, AT_REMOVEDIR) == 0,
				    "remove a directory in");
	case STEP_COMMIT:
		return record_error(worker, fsync(fd) == 0, "sync a file in");
	case STEP_LIST:
	case STEP_LIST_LONG:
		return record_error(worker, list(self->fd, trial->names, step == STEP_LIST_LONG),
				    "list all of");
	default:
		return move_data(worker, fd, operation, step == STEP_READ);
	}
}

static bool take_operation(struct worker *worker, uint64_t now, struct operation *operation)
{
	pthread_mutex_t *lock =
		&worker->client->files[worker->generator->connection].generator_lock;

	pthread_mutex_lock(lock);
	bool taken = workload_next(worker->generator, now, operation);
	pthread_mutex_unlock(lock);
	return taken && !worker->client->stop && !fail_is_interrupted();
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct operation operation;

	for (uint64_t began = clock_now(); take_operation(worker, began, &operation);) {
		struct made made = { .fd = -1 };

		for (const enum step *step = operation.steps; *step && !worker->failed; step++)
			run_step(worker, &operation, *step, &made);
		close_made(&made);
		if (worker->failed)
			worker->client->stop = true;

		uint64_t ended = clock_now();

		if (operation.is_counted) {
			iostats_add(&worker->stats, ended - began);
			worker->stats.last_ended = ended;
		}
		began = ended;
	}
	return NULL;
}

static void run(struct client *client, struct generator *generators, struct iostats *stats)
{
	struct syscalls *self = self_of(client);
	size_t count = client->trial->connections * client->trial->in_flight;
	struct worker *workers = must_calloc(count, sizeof(*workers));
	uint32_t block = workload_block_size(client->trial);
	size_t started = 0;
	int error = 0;

	for (; started < count; started++) {
		struct worker *worker = &workers[started];

		worker->client = self;
		worker->generator = &generators[started % client->trial->connections];
		worker->buffer = must_malloc(block < PATTERN_RUN ? block : PATTERN_RUN);
		error = pthread_create(&worker->thread, NULL, work, worker);
		if (error)
			break;
	}
	if (error)
		self->stop = true;
	for (size_t i = 0; i < started; i++)
		pthread_join(workers[i].thread, NULL);
	fail_if_interrupted();
	if (error)
		fail("cannot start %zu threads: %s", count, strerror(error));
	for (struct worker *worker = workers; worker < workers + count; worker++) {
		if (worker->failed && !worker->error)
			pattern_fail_mismatch(worker->generator->file, worker->offset);
		errno = worker->error;
		check(!worker->failed, worker->failed, self->path);
		iostats_merge(stats, &worker->stats);
		free(worker->buffer);
	}
	free(workers);
}

static void commit(struct client *client)
{
	struct syscalls *self = self_of(client);

	for (unsigned i = 0; i < client->trial->connections; i++)
		check(self->files[i].fd < 0 || fsync(self->files[i].fd) == 0, "sync a file in",
		      self->path);
}

const struct client_operations syscalls_client = {
	.mount = mount,
	.unmount = unmount,
	.free_bytes = free_bytes,
	.enter_directory = enter_directory,
	.remove_directory = remove_directory,
	.open = open_file,
	.run = run,
	.commit = commit,
};
