/* Holders, and keeping their ranges in step with the real locks. All with their file locked. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/internal.h"

enum lock_status at_limit(struct locks *locks, const struct lock_client *client, const char *what,
			  unsigned limit)
{
	locks->refused_at_limit++;
	log_limited("refused %s a lock, at the limit of %u %s: `shardnfsctl locks` shows who has "
		    "them",
		    address_show(&client->address).text, limit, what);
	return LOCK_NO_ROOM;
}

struct holder *holder_find(const struct locked_file *file, const struct lock_client *client,
			   uint64_t number, bool shares)
{
	struct holder *holder = LIST_FIRST(&file->holders);

	while (holder && (holder->owner.number != number || holder->owner.shares != shares ||
			  !same_client(host_client(holder->owner.host), client)))
		holder = LIST_NEXT(holder, neighbours);
	return holder;
}

/* A file that was opened by its handle alone may have no path. */
static char *path_to_show(const struct lock_request *request)
{
	char path[FSAL_PATH_MAX];

	if (fsal_path(request->file, path) == FSAL_OK && strcmp(path, "/") != 0)
		return must_strdup(path);
	return must_format("%s/(inode:%" PRIu64 ")", place_path(request->place),
			   request->file->attr.fileid);
}

static void count_out(struct locks *locks, struct host *host, bool monitored)
{
	locks->holders--;
	host_tally(host)->holders--;
	hosts_release(locks->hosts, host, monitored);
}

static enum lock_status holder_add(struct locks *locks, struct locked_file *file,
				   const struct lock_request *request, struct owner owner,
				   struct holder **holder)
{
	if (++locks->holders > locks->config.holder_limit) {
		locks->holders--;
		return at_limit(locks, &request->client, "holders", locks->config.holder_limit);
	}
	owner.host = hosts_hold(locks->hosts, &request->client);
	if (!owner.host) {
		locks->holders--;
		locks->refused_at_limit++;
		return LOCK_NO_ROOM;
	}

	unsigned most = for_one_address(locks->config.holder_limit);

	if (++host_tally(owner.host)->holders > most) {
		count_out(locks, owner.host, false);
		return at_limit(locks, &request->client, "holders at one address", most);
	}
	*holder = must_malloc(sizeof(**holder));
	**holder = (struct holder){ .owner = owner };
	LIST_INSERT_HEAD(&file->holders, *holder, neighbours);
	if (!file->path)
		file->path = path_to_show(request);
	return LOCK_GRANTED;
}

/* Finds or adds it; `owner` needs no host. The caller drops it again if it stays idle. */
enum lock_status holder_get(struct locks *locks, struct locked_file *file,
			    const struct lock_request *request, struct owner owner,
			    struct holder **holder)
{
	*holder = holder_find(file, &request->client, owner.number, owner.shares);

	enum lock_status status =
		*holder ? LOCK_GRANTED : holder_add(locks, file, request, owner, holder);

	if (status != LOCK_GRANTED)
		return status;
	if (request->state)
		(*holder)->state = request->state;
	if (!request->monitored || (*holder)->monitored)
		return LOCK_GRANTED;
	(*holder)->monitored = hosts_monitor(locks->hosts, (*holder)->owner.host);
	return (*holder)->monitored ? LOCK_GRANTED : LOCK_NO_ROOM;
}

static enum lock_status status_of(enum fsal_error error)
{
	switch (error) {
	case FSAL_OK:
		return LOCK_GRANTED;
	case FSAL_EXIST:
		return LOCK_DENIED;
	case FSAL_TRY_LATER:
		return LOCK_NO_ROOM;
	case FSAL_ROFS:
		return LOCK_READ_ONLY;
	default:
		return LOCK_FAILED;
	}
}

/*
 * A file is opened for writing only once an exclusive lock needs that, as a program that is open so
 * cannot be run. The shared locks move to the new locker before the old one lets them go.
 */
enum lock_status holder_equip(struct holder *holder, const struct lock_request *request)
{
	struct fsal_open_file *locker = NULL;

	if (holder->strongest >= request->lock.type)
		return LOCK_GRANTED;

	enum fsal_error error = fsal_open_private(
		request->file,
		FSAL_READING | (request->lock.type == FSAL_EXCLUSIVE ? FSAL_WRITING : 0), &locker);

	for (size_t i = 0; !error && i < holder->ranges.count; i++)
		error = fsal_lock(locker, &holder->ranges.items[i]);
	fsal_close(error ? locker : holder->locker);
	if (error)
		return status_of(error);
	holder->locker = locker;
	holder->strongest = request->lock.type;
	return LOCK_GRANTED;
}

static enum lock_status check_room(struct locks *locks, const struct holder *holder, size_t count)
{
	const struct lock_client *client = host_client(holder->owner.host);

	if (count <= holder->ranges.count)
		return LOCK_GRANTED;
	if (count > LOCK_RANGES_PER_HOLDER)
		return at_limit(locks, client, "ranges for one holder", LOCK_RANGES_PER_HOLDER);

	size_t more = count - holder->ranges.count;
	unsigned most = for_one_address(LOCK_RANGES_MAX);

	if (locks->ranges + more > LOCK_RANGES_MAX)
		return at_limit(locks, client, "ranges", LOCK_RANGES_MAX);
	if (host_tally(holder->owner.host)->ranges + more > most)
		return at_limit(locks, client, "ranges at one address", most);
	return LOCK_GRANTED;
}

static void replace_ranges(struct locks *locks, struct holder *holder, struct ranges next)
{
	unsigned change = (unsigned)next.count - (unsigned)holder->ranges.count; /* it may wrap */

	locks->ranges += change;
	host_tally(holder->owner.host)->ranges += change;
	free(holder->ranges.items);
	holder->ranges = next;
}

/* Takes, changes or gives up a range. Anything but LOCK_GRANTED leaves all as it was. */
enum lock_status holder_apply(struct locks *locks, struct holder *holder,
			      const struct fsal_lock *lock)
{
	struct ranges next = ranges_with(&holder->ranges, lock);
	enum lock_status status = check_room(locks, holder, next.count);

	if (status == LOCK_GRANTED)
		status = status_of(fsal_lock(holder->locker, lock));
	if (status != LOCK_GRANTED) {
		free(next.items);
		return status;
	}
	replace_ranges(locks, holder, next);
	return LOCK_GRANTED;
}

/* A client's holder, other than `asker`, that is in the way of `lock`. NULL if there is none. */
const struct holder *find_blocker(const struct locked_file *file, const struct holder *asker,
				  const struct fsal_lock *lock)
{
	const struct holder *holder = LIST_FIRST(&file->holders);

	while (holder && (holder == asker || !ranges_conflict(&holder->ranges, lock)))
		holder = LIST_NEXT(holder, neighbours);
	return holder;
}

static void holder_free(struct locks *locks, struct holder *holder)
{
	LIST_REMOVE(holder, neighbours);
	fsal_close(holder->locker);
	replace_ranges(locks, holder, (struct ranges){ 0 });
	count_out(locks, holder->owner.host, holder->monitored);
	free(holder);
}

/* Takes NULL. */
void holder_drop_if_idle(struct locks *locks, struct holder *holder)
{
	if (holder && !holder->ranges.count && !holder->waiters && !holder->has_share)
		holder_free(locks, holder);
}

void holder_drop(struct locks *locks, struct locked_file *file, struct holder *holder)
{
	for (struct waiter *waiter = TAILQ_FIRST(&file->waiters), *next; waiter; waiter = next) {
		next = TAILQ_NEXT(waiter, in_file);
		if (waiter->holder == holder)
			waiter_drop(locks, waiter);
	}
	holder_free(locks, holder);
}
