#include "fsal/posix/map_file.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fsal/posix/internal.h"

/* Address space only: enough for some 200 million names. */
#define MAP_SIZE_MAX ((size_t)1 << (sizeof(size_t) > 4 ? 34 : 28))

enum {
	FREE_PAGES_TABLE = 0,
	CHECK_CPU_SECONDS = 60,
};

bool map_file_read_value(const MDB_val *value, struct sighting *sighting)
{
	const size_t name_offset = offsetof(struct sighting, name);

	if (value->mv_size <= name_offset || value->mv_size >= sizeof(*sighting))
		return false;

	const char *bytes = value->mv_data;
	size_t length = value->mv_size - name_offset;

	memcpy(&sighting->parent, bytes, sizeof(sighting->parent));
	sighting->doubted = bytes[offsetof(struct sighting, doubted)] != 0;
	memcpy(sighting->name, bytes + name_offset, length);
	sighting->name[length] = '\0';
	return strcspn(sighting->name, "/") == length && !is_dot_or_dots(sighting->name);
}

static bool is_sighting(const MDB_val *key, const MDB_val *value, const MDB_val *previous_key)
{
	struct sighting sighting;

	return key->mv_size == sizeof(struct node) && map_file_read_value(value, &sighting) &&
	       (!previous_key->mv_data ||
		memcmp(previous_key->mv_data, key->mv_data, key->mv_size) < 0);
}

/* LMDB's list of free pages: a count, and that many page numbers. */
static bool is_page_list(const MDB_val *key, const MDB_val *value, size_t last_page)
{
	size_t word = 0;

	for (size_t at = 0; at + sizeof(word) <= value->mv_size; at += sizeof(word)) {
		memcpy(&word, (const char *)value->mv_data + at, sizeof(word));
		if (at == 0 ? word >= value->mv_size / sizeof(word) : word > last_page)
			return false;
	}
	return key->mv_size == sizeof(word);
}

static bool table_is_sound(MDB_txn *txn, MDB_dbi table, size_t last_page)
{
	MDB_val previous = { 0 };
	MDB_cursor *cursor;
	MDB_stat figures;
	MDB_val key;
	MDB_val value;
	size_t count = 0;

	if (mdb_stat(txn, table, &figures) != 0 || mdb_cursor_open(txn, table, &cursor) != 0)
		return false;
	for (; mdb_cursor_get(cursor, &key, &value, MDB_NEXT) == 0; previous = key)
		if (++count > figures.ms_entries ||
		    !(table == FREE_PAGES_TABLE ? is_page_list(&key, &value, last_page)
						: is_sighting(&key, &value, &previous)))
			return false;
	return count == figures.ms_entries;
}

static bool read_through(MDB_env *env)
{
	MDB_envinfo info;
	MDB_dbi table;
	MDB_txn *txn;

	return mdb_env_info(env, &info) == 0 && mdb_txn_begin(env, NULL, MDB_RDONLY, &txn) == 0 &&
	       mdb_dbi_open(txn, NULL, 0, &table) == 0 &&
	       table_is_sound(txn, table, info.me_last_pgno) &&
	       table_is_sound(txn, FREE_PAGES_TABLE, info.me_last_pgno);
}

static void __attribute__((noreturn)) check_as_child(MDB_env *env)
{
	/* It must not keep the daemon's ports or lock, leave a core, or run in circles. */
	syscall(SYS_close_range, 0, ~0U, 0);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	setrlimit(RLIMIT_CPU, &(struct rlimit){ CHECK_CPU_SECONDS, CHECK_CPU_SECONDS });
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	syscall(SYS_exit_group, read_through(env) ? 0 : 1);
	__builtin_unreachable();
}

/* LMDB trusts its pages, and crashes on damaged ones. So a child process tries them first. */
static bool is_sound(MDB_env *env)
{
	MDB_envinfo info;
	int status = 0;

	if (mdb_env_info(env, &info) == 0 && info.me_last_txnid == 0)
		return true;

	pid_t child = fork();

	if (child == 0)
		check_as_child(env);
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return child > 0 && status == 0;
}

static int open_at(const char *path, MDB_env **env)
{
	/* With one sync for each commit, a power cut loses the last one but breaks nothing. */
	const unsigned flags = MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOMETASYNC | MDB_NORDAHEAD;
	int result = mdb_env_create(env);

	if (result != 0)
		return result;
	mdb_env_set_mapsize(*env, MAP_SIZE_MAX);
	result = mdb_env_open(*env, path, flags, S_IRUSR | S_IWUSR);
	if (result == 0 && !is_sound(*env))
		result = MDB_CORRUPTED;
	if (result != 0)
		mdb_env_close(*env);
	return result;
}

MDB_env *map_file_open(int state_fd, const char *name)
{
	char path[FSAL_NAME_MAX];
	MDB_env *env;

	snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", state_fd, name);
	act_as_self();

	int result = open_at(path, &env);

	if (result != 0 && result != EMFILE && result != ENFILE && unlinkat(state_fd, name, 0) == 0)
		result = open_at(path, &env);
	return result == 0 ? env : NULL;
}
