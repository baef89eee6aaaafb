#include "fsal/posix/map/lmdb_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/syscalls.h"

/* This reserves only address space. On 64-bit machines it holds some 200 million names. */
#define MAP_SIZE_MAX ((size_t)1 << (sizeof(size_t) > 4 ? 34 : 28))

enum {
	COPIES_PER_COMMIT = 20000,
	COPY_CPU_SECONDS = 60,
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
	MDB_env *env;

	if (mdb_env_create(&env) != 0)
		return NULL;
	mdb_env_set_mapsize(env, MAP_SIZE_MAX);
	if (mdb_env_open(env, path, flags | MDB_NOSUBDIR | MDB_NOLOCK, S_IRUSR | S_IWUSR) == 0)
		return env;
	mdb_env_close(env);
	return NULL;
}

static bool begin(MDB_env *env, unsigned flags, MDB_txn **txn, MDB_dbi *table)
{
	return mdb_txn_begin(env, NULL, flags, txn) == 0 && mdb_dbi_open(*txn, NULL, 0, table) == 0;
}

/* False at the end, or at the first sign of damage, such as keys out of order. */
static bool copy_entry(MDB_cursor *from, MDB_txn *to, MDB_dbi table)
{
	struct map_entry entry;
	MDB_val key;
	MDB_val value;

	return mdb_cursor_get(from, &key, &value, MDB_NEXT) == 0 &&
	       key.mv_size == sizeof(struct node) && lmdb_file_read_value(&value, &entry) &&
	       mdb_put(to, table, &key, &value, MDB_APPEND) == 0;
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
		if (mdb_txn_commit(txn) != 0)
			return;
	}
}

static void __attribute__((noreturn)) end_child(void)
{
	syscall(SYS_exit_group, 0);
	__builtin_unreachable();
}

static void end_on_assertion(MDB_env *env, const char *message)
{
	(void)env;
	(void)message;
	end_child();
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
		end_child();
	syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ COPY_CPU_SECONDS, COPY_CPU_SECONDS });

	MDB_env *source = open_env(from, MDB_RDONLY);
	MDB_env *copy = source ? open_env(to, MDB_NOSYNC) : NULL;

	if (copy) {
		mdb_env_set_assert(source, end_on_assertion);
		copy_entries(source, copy);
	}
	end_child();
}

/* LMDB's first two pages hold only metadata. */
static bool has_entries(int state_fd, const char *name)
{
	struct stat status;

	return fstatat(state_fd, name, &status, 0) == 0 &&
	       status.st_size > 2 * sysconf(_SC_PAGESIZE);
}

/*
 * LMDB trusts its pages, and crashes on damaged ones, some only when it comes to change them. So
 * the daemon never opens an old file: a child process copies what it can into a new one.
 */
static void rewrite(int state_fd, const char *name)
{
	char former[FSAL_NAME_MAX];

	snprintf(former, sizeof(former), "%s.old", name);
	if (!has_entries(state_fd, name) || renameat(state_fd, name, state_fd, former) != 0) {
		unlinkat(state_fd, name, 0);
	} else {
		pid_t child = fork();

		if (child == 0)
			copy_as_child(state_fd, former, name);
		while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
			continue;
	}
	unlinkat(state_fd, former, 0);
}

MDB_env *lmdb_file_open(int state_fd, const char *name)
{
	char path[FSAL_NAME_MAX];

	snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", state_fd, name);
	identity_act_as_self();
	rewrite(state_fd, name);
	/* With MDB_NOMETASYNC, a power cut may lose the last commit but cannot corrupt the file. */
	return open_env(path, MDB_NOMETASYNC | MDB_NORDAHEAD);
}

MDB_env *lmdb_file_open_in_memory(void)
{
	char path[FSAL_NAME_MAX];

	identity_act_as_self();

	int fd = memfd_create("map", MFD_CLOEXEC);

	if (fd < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	MDB_env *env = open_env(path, MDB_NOSYNC);

	close(fd);
	return env;
}

bool lmdb_file_save(MDB_env *env, int state_fd, const char *name)
{
	struct stat status;
	int source;

	if (mdb_env_get_fd(env, &source) != 0 || fstat(source, &status) != 0)
		return false;
	identity_act_as_self();

	int fd = openat(state_fd, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
			S_IRUSR | S_IWUSR);

	if (fd < 0)
		return false;

	/* Checks for space first: lmdb_file_open() will copy the file, and then it has to grow. */
	bool stored = posix_fallocate(fd, 0, 2 * status.st_size + ROOM_TO_GROW) == 0 &&
		      ftruncate(fd, 0) == 0 && mdb_env_copyfd(env, fd) == 0;

	close(fd);
	if (!stored)
		unlinkat(state_fd, name, 0);
	return stored;
}
