#include "server/base/handover.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/address.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/notify.h"
#include "server/base/text.h"

/* A descriptor's name has its use, its key and the time when it was kept. */
#define NAME_FORMAT "shardnfs-%u-%016" PRIx64 "-%016" PRIx64
#define LIST_VARIABLE "SHARDNFS_DESCRIPTORS"

enum {
	/* systemd compares each new descriptor with all that it has, so the store is kept small. */
	STORE_LIMIT = 1024,
	FIRST_FROM_MANAGER = 3,
	MESSAGE_MAX = 128,
};

struct kept {
	uint64_t key;
	uint64_t since; /* 0 if the descriptor is not kept */
	uint8_t use;
	bool in_store;
	bool is_urgent;
	bool is_unclaimed;
};

/* A descriptor that has been taken may be closed and its number used again, so this has a copy. */
struct inherited {
	uint64_t key;
	uint64_t since;
	int fd;
};

static struct {
	pthread_mutex_t lock; /* a leaf: guards all below, and is never held while a disk is busy */
	bool enabled;
	bool frozen;
	struct kept *by_fd;
	int room;
	struct inherited *inherited; /* sorted by key, and then with the newest first */
	size_t inherited_count;
	unsigned store_limit;
	unsigned in_store;
	struct kept *unremoved; /* they are still in the store, as the manager was behind */
	size_t unremoved_count;
} table = { .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP };

uint64_t handover_key(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *name = must_vformat(format, arguments);
	uint64_t key = XXH3_64bits(name, strlen(name));

	va_end(arguments);
	free(name);
	return key;
}

static bool is_file(const struct kept *kept)
{
	return kept->use >= HANDOVER_LOCKS;
}

static struct kept *entry_for(int fd)
{
	if (fd >= table.room) {
		int room = 2 * fd + 1;

		table.by_fd = must_resize(table.by_fd, (size_t)room, sizeof(*table.by_fd));
		memset(table.by_fd + table.room, 0,
		       (size_t)(room - table.room) * sizeof(struct kept));
		table.room = room;
	}
	return &table.by_fd[fd];
}

/*
 * Inheriting
 */

static void inherit(int fd, const char *name, bool in_store)
{
	struct kept kept = { .in_store = in_store, .is_unclaimed = true };
	unsigned use;

	/* NOLINTNEXTLINE(cert-err34-c): after an overflow, nobody asks for the key */
	if (sscanf(name, "shardnfs-%u-%" SCNx64 "-%" SCNx64, &use, &kept.key, &kept.since) != 3 ||
	    !kept.since || fcntl(fd, F_SETFD, FD_CLOEXEC) != 0)
		return;
	kept.use = (uint8_t)use;
	*entry_for(fd) = kept;
	table.in_store += in_store;
	table.inherited =
		must_resize(table.inherited, table.inherited_count + 1, sizeof(*table.inherited));
	table.inherited[table.inherited_count++] = (struct inherited){ kept.key, kept.since, fd };
}

static uint64_t number_in(const char *variable, uint64_t otherwise)
{
	const char *text = getenv(variable);
	uint64_t number;

	return text && text_to_number(text, &number) && number <= INT32_MAX ? number : otherwise;
}

/* See sd_listen_fds(3). */
static void inherit_from_manager(void)
{
	const char *given = getenv("LISTEN_FDNAMES");
	char *names = must_strdup(given ? given : "");
	char *rest = names;
	int count = number_in("LISTEN_PID", 0) == (uint64_t)getpid()
			    ? (int)number_in("LISTEN_FDS", 0)
			    : 0;

	for (int i = 0; i < count && rest; i++)
		inherit(FIRST_FROM_MANAGER + i, strsep(&rest, ":"), true);
	free(names);
	unsetenv("LISTEN_PID");
	unsetenv("LISTEN_FDS");
	unsetenv("LISTEN_FDNAMES");
}

/* Each line has a descriptor, 1 if that is in the store, and its name. */
static void inherit_from_daemon(void)
{
	int fd = (int)number_in(LIST_VARIABLE, 0);
	FILE *list = fd ? fdopen(fd, "r") : NULL;
	char line[MESSAGE_MAX];

	unsetenv(LIST_VARIABLE);
	if (!list)
		return;
	rewind(list);
	while (fgets(line, sizeof(line), list)) {
		char *rest = line;
		const char *number = strsep(&rest, " ");
		const char *in_store = strsep(&rest, " ");

		if (rest)
			inherit((int)strtol(number, NULL, 10), rest, in_store[0] == '1');
	}
	fclose(list);
}

static int by_key_and_age(const void *a, const void *b)
{
	const struct inherited *first = a;
	const struct inherited *second = b;

	if (first->key != second->key)
		return first->key < second->key ? -1 : 1;
	return (first->since < second->since) - (first->since > second->since);
}

void handover_init(void)
{
	uint64_t limit = number_in("FDSTORE", STORE_LIMIT);

	table.enabled = true;
	table.store_limit = !notify_is_wanted() ? 0 : limit < STORE_LIMIT ? limit : STORE_LIMIT;
	inherit_from_manager();
	inherit_from_daemon();
	if (table.inherited_count)
		qsort(table.inherited, table.inherited_count, sizeof(*table.inherited),
		      by_key_and_age);
}

static int find_unclaimed(uint64_t key)
{
	size_t low = 0;

	for (size_t high = table.inherited_count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (table.inherited[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == table.inherited_count || table.inherited[low].key != key)
		return -1;
	return table.by_fd[table.inherited[low].fd].is_unclaimed ? table.inherited[low].fd : -1;
}

int handover_peek(uint64_t key)
{
	pthread_mutex_lock(&table.lock);

	int fd = find_unclaimed(key);

	pthread_mutex_unlock(&table.lock);
	return fd;
}

int handover_take(uint64_t key)
{
	pthread_mutex_lock(&table.lock);

	int fd = find_unclaimed(key);

	if (fd >= 0)
		table.by_fd[fd].is_unclaimed = false;
	pthread_mutex_unlock(&table.lock);
	return fd;
}

static bool is_bound_to(int fd, uint16_t port, int type)
{
	union socket_address name = { .any.sa_family = AF_UNSPEC };
	int its_type = 0;

	return getsockopt(fd, SOL_SOCKET, SO_TYPE, &its_type, &(socklen_t){ sizeof(int) }) == 0 &&
	       its_type == type && getsockname(fd, &name.any, &(socklen_t){ sizeof(name) }) == 0 &&
	       name.any.sa_family != AF_UNIX && address_from_socket(&name.any).port == port;
}

bool handover_has_port(uint16_t port, int type)
{
	bool found = false;

	pthread_mutex_lock(&table.lock);
	for (size_t i = 0; !found && i < table.inherited_count; i++) {
		int fd = table.inherited[i].fd;

		found = table.by_fd[fd].use == HANDOVER_SOCKET && is_bound_to(fd, port, type);
	}
	pthread_mutex_unlock(&table.lock);
	return found;
}

/*
 * The descriptor store
 */

static bool tell_manager(const char *request, const struct kept *kept, int fd)
{
	char message[MESSAGE_MAX];

	snprintf(message, sizeof(message), "%s\nFDNAME=" NAME_FORMAT, request, kept->use, kept->key,
		 kept->since);
	return notify_send(message, fd, false);
}

/* Files that can be opened again leave half of the store to those that cannot. */
static void add_to_store(int fd)
{
	struct kept *kept = &table.by_fd[fd];
	unsigned limit =
		kept->is_urgent || !is_file(kept) ? table.store_limit : table.store_limit / 2;

	if (kept->in_store || table.in_store >= limit)
		return;
	kept->in_store = tell_manager("FDSTORE=1\nFDPOLL=0", kept, fd);
	table.in_store += kept->in_store;
}

static bool remove_from_store(const struct kept *kept)
{
	bool removed = tell_manager("FDSTOREREMOVE=1", kept, -1);

	table.in_store -= removed;
	return removed;
}

void handover_keep(int fd, uint64_t key, enum handover_use use)
{
	if (!table.enabled || fd < 0)
		return;
	pthread_mutex_lock(&table.lock);
	*entry_for(fd) =
		(struct kept){ key, clock_now(), (uint8_t)use, .is_urgent = use == HANDOVER_LOCKS };
	if (use == HANDOVER_LOCKS)
		add_to_store(fd);
	pthread_mutex_unlock(&table.lock);
}

bool handover_has_store(void)
{
	return table.store_limit > 0;
}

void handover_store_now(int fd)
{
	if (!table.store_limit || fd < 0)
		return;
	pthread_mutex_lock(&table.lock);
	entry_for(fd)->is_urgent = true;
	if (table.by_fd[fd].since)
		add_to_store(fd);
	pthread_mutex_unlock(&table.lock);
}

void handover_forget(int fd)
{
	if (!table.enabled || fd < 0)
		return;
	pthread_mutex_lock(&table.lock);

	struct kept kept = *entry_for(fd);
	bool leaves_store = kept.in_store && !(table.frozen && is_file(&kept));

	table.by_fd[fd] = (struct kept){ 0 };
	if (leaves_store && !remove_from_store(&kept)) {
		table.unremoved =
			must_resize(table.unremoved, table.unremoved_count + 1, sizeof(kept));
		table.unremoved[table.unremoved_count++] = kept;
	}
	pthread_mutex_unlock(&table.lock);
	if (kept.use == HANDOVER_LOCKS && (leaves_store || !kept.in_store))
		fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK, .l_whence = SEEK_SET });
}

static int claim_next(size_t *index, bool files)
{
	int found = -1;

	pthread_mutex_lock(&table.lock);
	while (found < 0 && *index < table.inherited_count) {
		int fd = table.inherited[(*index)++].fd;

		if (table.by_fd[fd].is_unclaimed && is_file(&table.by_fd[fd]) == files) {
			table.by_fd[fd].is_unclaimed = false;
			found = fd;
		}
	}
	pthread_mutex_unlock(&table.lock);
	return found;
}

void handover_close_unclaimed(bool files)
{
	size_t index = 0;

	for (int fd; (fd = claim_next(&index, files)) >= 0;) {
		handover_forget(fd);
		close(fd);
	}
}

void handover_tick(void)
{
	uint64_t now = clock_now();

	if (!table.store_limit)
		return;
	pthread_mutex_lock(&table.lock);
	while (table.unremoved_count &&
	       remove_from_store(&table.unremoved[table.unremoved_count - 1]))
		table.unremoved_count--;
	for (int fd = 0; fd < table.room; fd++) {
		const struct kept *kept = &table.by_fd[fd];

		if (kept->since && kept->use != HANDOVER_CONTROL &&
		    (kept->is_urgent || !is_file(kept) || now > kept->since + NS_PER_SECOND))
			add_to_store(fd);
	}
	pthread_mutex_unlock(&table.lock);
}

void handover_withdraw_sockets(void)
{
	pthread_mutex_lock(&table.lock);
	for (int fd = 0; fd < table.room; fd++)
		if (table.by_fd[fd].use == HANDOVER_SOCKET)
			handover_forget(fd);
	pthread_mutex_unlock(&table.lock);
}

void handover_freeze(void)
{
	pthread_mutex_lock(&table.lock);
	table.frozen = true;
	pthread_mutex_unlock(&table.lock);
}

/*
 * Passing them on
 */

/* Without `actions`, the descriptors are for this process's own exec. Returns the list, or -1. */
static int pass_on(posix_spawn_file_actions_t *actions)
{
	int list = memfd_create("descriptors", actions ? MFD_CLOEXEC : 0);
	FILE *out = list < 0 ? NULL : fdopen(fcntl(list, F_DUPFD_CLOEXEC, 0), "w");

	for (int fd = 0; out && fd < table.room; fd++) {
		const struct kept *kept = &table.by_fd[fd];

		if (!kept->since || (actions && is_file(kept)))
			continue;
		fprintf(out, "%d %d " NAME_FORMAT "\n", fd, kept->in_store && !actions, kept->use,
			kept->key, kept->since);
		if (actions)
			posix_spawn_file_actions_adddup2(actions, fd, fd);
		else
			fcntl(fd, F_SETFD, 0);
	}
	if (out)
		fclose(out);
	return list;
}

char *handover_to_child(posix_spawn_file_actions_t *actions, int *list)
{
	pthread_mutex_lock(&table.lock);
	*list = pass_on(actions);
	pthread_mutex_unlock(&table.lock);
	posix_spawn_file_actions_adddup2(actions, *list, *list);
	return must_format(LIST_VARIABLE "=%d", *list);
}

char *handover_to_exec(void)
{
	static int list = -1;

	pthread_mutex_lock(&table.lock);
	if (list >= 0)
		close(list);
	list = pass_on(NULL);
	return must_format(LIST_VARIABLE "=%d", list);
}
