/* The client that makes system calls on a directory, with a thread for each call in flight. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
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
#include "tools/bench/client.h"
#include "tools/bench/fail.h"
#include "tools/bench/pattern.h"

enum {
	OPEN_DIRECTORIES = 8
};

struct own_file {
	int fd;
	pthread_mutex_t stream_lock;
};

struct directory {
	struct client client;
	char *mount_point; /* NULL unless the mount is ours */
	char *path;
	int fd;
	atomic_bool stop;
	struct own_file files[];
};

struct worker {
	struct directory *directory;
	struct stream *stream;
	pthread_t thread;
	struct tally tally;
	uint8_t *buffer;
	const char *failed; /* NULL, or what did */
	int error; /* 0 if the data was wrong, at this offset: */
	uint64_t offset;
};

void fail_with_mismatch(unsigned file, uint64_t offset)
{
	fail("data mismatch: file %u does not hold what was written to it, at offset %llu", file,
	     (unsigned long long)offset);
}

static void check(bool succeeded, const char *what, const char *path)
{
	if (!succeeded)
		fail("cannot %s %s: %s", what, path, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status;
	(void)type;
	(void)place;
	return remove(path) != 0 && errno != ENOENT;
}

void remove_tree(const char *path)
{
	check(nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) == 0, "remove",
	      path);
}

static struct directory *self_of(struct client *client)
{
	return (struct directory *)client;
}

static const char *top_of(const struct directory *self)
{
	return self->mount_point ? self->mount_point : self->client.site->local_path;
}

/* On NFS an open file would stay behind under another name, and keep its directory from going. */
static void close_files(void *context)
{
	struct directory *self = context;

	for (struct own_file *each = self->files;
	     each < self->files + self->client.trial->connections; each++) {
		if (each->fd >= 0)
			close(each->fd);
		each->fd = -1;
	}
}

static void unmount(struct client *client)
{
	struct directory *self = self_of(client);

	on_failure_cancel(self);
	close_files(self);
	if (self->fd >= 0)
		close(self->fd);
	if (self->mount_point)
		kernel_unmount(self->mount_point);
	free(self->mount_point);
	free(self->path);
	free(self);
}

static void abandon(void *client)
{
	unmount(client);
}

static struct client *mount(const struct site *site, const struct trial *trial,
			    char why[REASON_SIZE])
{
	char *mount_point = trial->client == KERNEL ? kernel_mount(site, trial, why) : NULL;

	if (trial->client == KERNEL && !mount_point)
		return NULL;

	struct directory *self =
		must_calloc(1, sizeof(*self) + trial->connections * sizeof(struct own_file));

	self->client = (struct client){ &directory_client, site, trial };
	self->mount_point = mount_point;
	self->path = must_format("%s/%s", top_of(self), site->directory);
	self->fd = -1;
	for (unsigned i = 0; i < trial->connections; i++)
		self->files[i] = (struct own_file){ -1, PTHREAD_MUTEX_INITIALIZER };
	on_failure(abandon, self);
	return &self->client;
}

static uint64_t free_bytes(struct client *client)
{
	struct statvfs status;

	check(statvfs(top_of(self_of(client)), &status) == 0, "examine", top_of(self_of(client)));
	return (uint64_t)status.f_bavail * status.f_frsize;
}

static void enter_directory(struct client *client, bool is_new)
{
	struct directory *self = self_of(client);

	check(!is_new || mkdir(self->path, S_IRWXU) == 0, "make", self->path);
	self->fd = open(self->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	check(self->fd >= 0, "open", self->path);
}

static void remove_directory(struct client *client)
{
	close_files(client);
	remove_tree(self_of(client)->path);
}

/* Other clients of the server can put links there. */
static int open_flags(const struct trial *trial)
{
	return O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | (trial->stable ? O_SYNC : 0);
}

static void open_file(struct client *client, unsigned connection, const char *name, bool afresh)
{
	struct directory *self = self_of(client);
	int *fd = &self->files[connection].fd;

	if (*fd >= 0)
		close(*fd);
	if (afresh)
		unlinkat(self->fd, name, 0);
	*fd = openat(self->fd, name, open_flags(client->trial), S_IRUSR | S_IWUSR);
	check(*fd >= 0, "open a file in", self->path);
	if (client->trial->workload == READ)
		posix_fadvise(*fd, 0, 0, POSIX_FADV_DONTNEED);
}

static bool note(struct worker *worker, bool succeeded, const char *what)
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
	unsigned file = worker->stream->file;

	for (uint64_t at = operation->offset, end = at + operation->length; at < end;) {
		size_t length = end - at < PATTERN_RUN ? end - at : PATTERN_RUN;
		ssize_t moved = reading ? pread(fd, worker->buffer, length, (off_t)at)
					: pwrite(fd, pattern_at(file, at), length, (off_t)at);

		if (!note(worker, moved >= 0, reading ? "read in" : "write in"))
			return false;

		size_t right = reading ? pattern_matches(file, at, worker->buffer, (size_t)moved)
				       : (size_t)moved;

		at += right;
		worker->tally.bytes += right;
		worker->offset = at;
		errno = 0;
		if (!note(worker, moved > 0 && right == (size_t)moved, "verify"))
			return false;
	}
	return true;
}

static bool list(int directory, uint64_t expected)
{
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	unsigned names = 0;

	if (!listing)
		return false;
	errno = ENOENT;
	while (readdir(listing))
		names++;
	closedir(listing);
	return names >= expected;
}

/* *created is -1, or the file that the operation has made. */
static bool take_step(struct worker *worker, const struct operation *operation, enum step step,
		      int *created)
{
	const struct directory *directory = worker->directory;
	int fd = *created >= 0 ? *created : directory->files[worker->stream->connection].fd;
	struct stat status;

	switch (step) {
	case STEP_GETATTR:
		return note(worker, fstat(fd, &status) == 0, "examine a file in");
	case STEP_LOOKUP:
		return note(worker, fstatat(directory->fd, operation->name, &status, 0) == 0,
			    "find a name in");
	case STEP_CREATE:
		*created = openat(directory->fd, operation->name,
				  open_flags(directory->client.trial), S_IRUSR | S_IWUSR);
		return note(worker, *created >= 0, "create a file in");
	case STEP_REMOVE:
		close(*created);
		*created = -1;
		return note(worker, unlinkat(directory->fd, operation->name, 0) == 0,
			    "remove a file in");
	case STEP_LIST:
		return note(worker, list(directory->fd, directory->client.trial->names),
			    "list all of");
	default:
		return move_data(worker, fd, operation, step == STEP_READ);
	}
}

static bool take_operation(struct worker *worker, uint64_t now, struct operation *operation)
{
	pthread_mutex_t *lock = &worker->directory->files[worker->stream->connection].stream_lock;

	pthread_mutex_lock(lock);
	bool taken = stream_next(worker->stream, now, operation);
	pthread_mutex_unlock(lock);
	return taken && !worker->directory->stop && !is_interrupted();
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct operation operation;

	for (uint64_t began = clock_now(); take_operation(worker, began, &operation);) {
		int created = -1;

		for (const enum step *step = operation.steps; *step && !worker->failed; step++)
			take_step(worker, &operation, *step, &created);
		if (created >= 0)
			close(created);
		if (worker->failed)
			worker->directory->stop = true;

		uint64_t ended = clock_now();

		tally_operation(&worker->tally, ended - began);
		began = ended;
	}
	return NULL;
}

static void run(struct client *client, struct stream *streams, struct tally *tally)
{
	struct directory *self = self_of(client);
	size_t count = client->trial->connections * client->trial->in_flight;
	struct worker *workers = must_calloc(count, sizeof(*workers));
	uint32_t block = block_of(client->trial);
	size_t started = 0;
	int error = 0;

	for (; started < count; started++) {
		struct worker *worker = &workers[started];

		worker->directory = self;
		worker->stream = &streams[started % client->trial->connections];
		worker->buffer = must_malloc(block < PATTERN_RUN ? block : PATTERN_RUN);
		error = pthread_create(&worker->thread, NULL, work, worker);
		if (error)
			break;
	}
	if (error)
		self->stop = true;
	for (size_t i = 0; i < started; i++)
		pthread_join(workers[i].thread, NULL);
	check_interrupt();
	if (error)
		fail("cannot start %zu threads: %s", count, strerror(error));
	for (struct worker *worker = workers; worker < workers + count; worker++) {
		if (worker->failed && !worker->error)
			fail_with_mismatch(worker->stream->file, worker->offset);
		errno = worker->error;
		check(!worker->failed, worker->failed, self->path);
		tally_merge(tally, &worker->tally);
		free(worker->buffer);
	}
	free(workers);
}

static void commit(struct client *client)
{
	struct directory *self = self_of(client);

	for (unsigned i = 0; i < client->trial->connections; i++)
		check(self->files[i].fd < 0 || fsync(self->files[i].fd) == 0, "sync a file in",
		      self->path);
}

const struct client_operations directory_client = {
	.mount = mount,
	.unmount = unmount,
	.free_bytes = free_bytes,
	.enter_directory = enter_directory,
	.remove_directory = remove_directory,
	.open = open_file,
	.run = run,
	.commit = commit,
};
