#include "fsal/posix/map/lmdb_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fsal/posix/fence.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/syscalls.h"

/* This reserves only address space. On 64-bit machines it holds some 200 million names. */
#define MAP_SIZE_MAX ((size_t)1 << (sizeof(size_t) > 4 ? 34 : 28))

enum {
	COPIES_PER_COMMIT = 20000,
	COPY_CPU_SECONDS = 60,
	COPY_FAILED = 3, /* the child's exit status if the copy could not be written */
	ROOM_TO_GROW = 1024 * 1024,
};

bool lmdb_file_read_value(const MDB_val *value, struct map_entry *entry)
{
	const size_t name_offset = offsetof(struct map_entry, name);

	if (value->mv_size <= name_offset || value->mv_size >= sizeof(*entry))
		return false;

	const char *bytes = value->mv_data;
	size_t length = value->mv_size - name_offset;

	memcpy(&entry->parent, bytes, sizeof(entry->parent));
	entry->missed_once = bytes[offsetof(struct map_entry, missed_once)] != 0;
	memcpy(entry->name, bytes + name_offset, length);
	entry->name[length] = '\0';
	return strcspn(entry->name, "/") == length && !is_dot_or_dot_dot(entry->name);
}

static MDB_env *open_env(const char *path, unsigned flags)
{
	int fd;
	MDB_env *env;

	if (mdb_env_create(&env) != 0)
		return NULL;
	mdb_env_set_mapsize(env, MAP_SIZE_MAX);

	/* LMDB leaves this descriptor open across exec, so each restart would leak one. */
	if (mdb_env_open(env, path, flags | MDB_NOSUBDIR | MDB_NOLOCK, S_IRUSR | S_IWUSR) == 0 &&
	    mdb_env_get_fd(env, &fd) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
		return env;
	mdb_env_close(env);
	return NULL;
}

static bool begin(MDB_env *env, unsigned flags, MDB_txn **txn, MDB_dbi *table)
{
	return mdb_txn_begin(env, NULL, flags, txn) == 0 && mdb_dbi_open(*txn, NULL, 0, table) == 0;
}

static void __attribute__((noreturn)) end_child(bool copy_failed)
{
	syscall(SYS_exit_group, copy_failed ? COPY_FAILED : 0);
	__builtin_unreachable();
}

/* LMDB's own errors are negative, and here they mean damage, such as keys out of order. */
static bool is_written(int result)
{
	if (result > 0)
		end_child(true);
	return result == MDB_SUCCESS;
}

/* False at the end, or at the first sign of damage. */
static bool copy_entry(MDB_cursor *from, MDB_txn *to, MDB_dbi table)
{
	struct map_entry entry;
	MDB_val key;
	MDB_val value;

	return mdb_cursor_get(from, &key, &value, MDB_NEXT) == 0 &&
	       key.mv_size == sizeof(struct node) && lmdb_file_read_value(&value, &entry) &&
	       is_written(mdb_put(to, table, &key, &value, MDB_APPEND));
}

static void copy_entries(MDB_env *from, MDB_env *to)
{
	MDB_cursor *cursor;
	MDB_dbi table;
	MDB_txn *txn;
	bool more =
		begin(from, MDB_RDONLY, &txn, &table) && mdb_cursor_open(txn, table, &cursor) == 0;

	while (more && begin(to, 0, &txn, &table)) {
		for (unsigned count = 0; more && count < COPIES_PER_COMMIT; count++)
			more = copy_entry(cursor, txn, table);
		more &= is_written(mdb_txn_commit(txn));
	}
}

static void end_on_assertion(MDB_env *env, const char *message)
{
	(void)env;
	(void)message;
	end_child(false);
}

static void __attribute__((noreturn)) copy_as_child(int state_fd, const char *from, const char *to)
{
	sigset_t all;

	/*
	 * The child must not run signal handlers, keep the daemon's sockets or lock, dump core, or
	 * loop for ever.
	 */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	if (fchdir(state_fd) != 0)
		end_child(true);
	syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ COPY_CPU_SECONDS, COPY_CPU_SECONDS });

	MDB_env *source = open_env(from, MDB_RDONLY);
	MDB_env *copy = open_env(to, MDB_NOSYNC);

	if (source && copy) {
		mdb_env_set_assert(source, end_on_assertion);
		copy_entries(source, copy);
	}
	end_child(!copy);
}

/* LMDB's first two pages hold only metadata. */
static bool has_entries(int state_fd, const char *name)
{
	struct stat status;

	return fstatat(state_fd, name, &status, 0) == 0 &&
	       status.st_size > 2 * sysconf(_SC_PAGESIZE);
}

struct copying {
	int state_fd;
	const char *from;
	const char *to; /* a name in the state directory, or NULL for `memory_file` */
	int memory_file;
	bool succeeded;
};

/*
 * A child would have to close each descriptor that it inherits, and closing one waits if its
 * filesystem hangs. So it is forked by a thread that has a table of descriptors without them.
 */
static void *run_child(void *argument)
{
	struct copying *copying = argument;
	int status = 0;

	syscall(SYS_close_range, copying->state_fd + 1, ~0U, CLOSE_RANGE_UNSHARE);

	/* /proc/self/fd still shows the process's table, the only one that sanitizers know of. */
	int memory = copying->to
			     ? -1
			     : (int)syscall(SYS_openat, AT_FDCWD,
					    syscall_proc_path(copying->memory_file).text, O_RDWR);
	pid_t child = copying->to || memory >= 0 ? fork() : -1;

	if (child == 0 && memory >= 0)
		dup2(memory, STDIN_FILENO);
	if (child == 0)
		copy_as_child(copying->state_fd, copying->from,
			      copying->to ? copying->to : "/proc/self/fd/0");
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	copying->succeeded = child > 0 && status != W_EXITCODE(COPY_FAILED, 0);
	return NULL;
}

/*
 * LMDB trusts its pages, and crashes on damaged ones, some only when it comes to change them. So
 * the daemon never opens an old file: a child process copies what it can into a new one.
 */
static bool copy_what_is_sound(struct copying copying)
{
	pthread_t thread;

	if (!has_entries(copying.state_fd, copying.from))
		return true;
	if (pthread_create(&thread, NULL, run_child, &copying) == 0)
		pthread_join(thread, NULL);
	return copying.succeeded;
}

/* A new file that takes the place of an old one only when it is whole, and on the disk. */
struct draft {
	char name[FSAL_NAME_MAX];
	int fd;
};

static bool begin_draft(struct draft *draft, int state_fd, const char *name)
{
	snprintf(draft->name, sizeof(draft->name), "%s.new", name);
	posix_fence_await();
	identity_act_as_self();
	unlinkat(state_fd, draft->name, 0);
	draft->fd = openat(state_fd, draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
			   S_IRUSR | S_IWUSR);
	return draft->fd >= 0;
}

static bool end_draft(const struct draft *draft, bool is_whole, int state_fd, const char *name)
{
	bool stored = is_whole && fdatasync(draft->fd) == 0;

	posix_fence_await();
	stored = stored && renameat(state_fd, draft->name, state_fd, name) == 0 &&
		 fdatasync(state_fd) == 0;
	close(draft->fd);
	posix_fence_await();
	unlinkat(state_fd, draft->name, 0);
	return stored;
}

static bool rewrite(int state_fd, const char *name)
{
	struct draft draft = { 0 };

	if (!begin_draft(&draft, state_fd, name))
		return false;

	bool is_whole = copy_what_is_sound((struct copying){ state_fd, name, .to = draft.name });

	return end_draft(&draft, is_whole, state_fd, name);
}

MDB_env *lmdb_file_open(int state_fd, const char *name)
{
	char path[FSAL_NAME_MAX];

	posix_fence_await();
	identity_act_as_self();
	if (!has_entries(state_fd, name))
		unlinkat(state_fd, name, 0);
	else if (!rewrite(state_fd, name))
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", state_fd, name);
	/* With MDB_NOMETASYNC, a power cut may lose the last commit but cannot corrupt the file. */
	return open_env(path, MDB_NOMETASYNC | MDB_NORDAHEAD);
}

static int new_memory_file(void)
{
	identity_act_as_self();
	return memfd_create("map", MFD_CLOEXEC);
}

static MDB_env *open_memory_file(int fd, bool is_whole)
{
	MDB_env *env = is_whole ? open_env(syscall_proc_path(fd).text, MDB_NOSYNC) : NULL;

	close(fd);
	return env;
}

MDB_env *lmdb_file_load_into_memory(int state_fd, const char *name)
{
	int fd = new_memory_file();
	struct copying copying = { state_fd, name, .memory_file = fd };

	return fd < 0 ? NULL : open_memory_file(fd, copy_what_is_sound(copying));
}

MDB_env *lmdb_file_copy_into_memory(MDB_env *from)
{
	int fd = new_memory_file();

	return fd < 0 ? NULL : open_memory_file(fd, mdb_env_copyfd(from, fd) == 0);
}

bool lmdb_file_save(MDB_env *env, int state_fd, const char *name)
{
	struct draft draft = { 0 };
	struct stat status;
	int source;

	if (mdb_env_get_fd(env, &source) != 0 || fstat(source, &status) != 0 ||
	    !begin_draft(&draft, state_fd, name))
		return false;

	/* Checks for space first: lmdb_file_open() will copy the file, and then it has to grow. */
	bool is_whole = posix_fallocate(draft.fd, 0, 2 * status.st_size + ROOM_TO_GROW) == 0 &&
			ftruncate(draft.fd, 0) == 0 && mdb_env_copyfd(env, draft.fd) == 0;

	return end_draft(&draft, is_whole, state_fd, name);
}
