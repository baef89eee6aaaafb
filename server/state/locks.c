/* The locks as a whole: their life, the thread that tends them, and passes over all files. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/internal.h"

/* Linux tells nobody when a local program lets go of a lock. */
#define POLL_PERIOD (100 * NS_PER_MS)
#define IDLE_PERIOD NS_PER_SECOND

struct locks *locks_new(const struct locks_config *config)
{
	struct locks *locks = must_malloc(sizeof(*locks));

	*locks = (struct locks){ .config = *config,
				 .hosts = hosts_load(config),
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .wake_keeper = PTHREAD_COND_INITIALIZER };
	/* So that a late answer to a former daemon's call means nothing to this one. */
	randombytes_buf(&locks->last_ticket, sizeof(locks->last_ticket));
	if (locks->hosts)
		return locks;
	free(locks);
	return NULL;
}

static void rest(struct locks *locks)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);

	uint64_t later =
		(uint64_t)until.tv_nsec + (locks->waiter_count ? POLL_PERIOD : IDLE_PERIOD);

	until.tv_sec += (time_t)(later / NS_PER_SECOND);
	until.tv_nsec = (long)(later % NS_PER_SECOND);
	pthread_cond_clockwait(&locks->wake_keeper, &locks->lock, CLOCK_MONOTONIC, &until);
}

static void *keep(void *argument)
{
	struct locks *locks = argument;

	pthread_setname_np(pthread_self(), "locks");
	pthread_mutex_lock(&locks->lock);
	while (locks->keeping) {
		pthread_mutex_unlock(&locks->lock);
		if (locks->waiter_count)
			files_each_awaited(locks, waiters_poll);
		hosts_tend(locks->hosts);
		pthread_mutex_lock(&locks->lock);
		if (locks->keeping)
			rest(locks);
	}
	pthread_mutex_unlock(&locks->lock);
	return NULL;
}

bool locks_start(struct locks *locks)
{
	hosts_begin_grace(locks->hosts);
	locks->keeping = true;
	if (pthread_create(&locks->keeper, NULL, keep, locks) == 0)
		return true;
	locks->keeping = false;
	return false;
}

void locks_stop(struct locks *locks)
{
	if (!locks || !locks->keeping)
		return;
	pthread_mutex_lock(&locks->lock);
	locks->keeping = false;
	pthread_cond_signal(&locks->wake_keeper);
	pthread_mutex_unlock(&locks->lock);
	pthread_join(locks->keeper, NULL);
}

static void drop_all(struct locks *locks, struct locked_file *file, void *unused)
{
	(void)unused;
	for (struct holder *holder = LIST_FIRST(&file->holders), *next; holder; holder = next) {
		next = LIST_NEXT(holder, neighbours);
		holder_drop(locks, file, holder);
	}
}

void locks_free(struct locks *locks)
{
	if (!locks)
		return;
	hosts_close(locks->hosts);
	files_each(locks, drop_all, NULL);
	hosts_free(locks->hosts);
	free(locks);
}

uint32_t locks_state(const struct locks *locks)
{
	return hosts_state(locks->hosts);
}

bool locks_await_reclaim(struct locks *locks, const struct lock_client *client)
{
	return hosts_may_reclaim(locks->hosts, client, true);
}

void locks_notice_answered(struct locks *locks, uint64_t ticket)
{
	hosts_notice_answered(locks->hosts, ticket);
}

struct release {
	const struct address *address;
	const char *name;
	uint32_t state;
	unsigned count;
	char stranger[LOCK_NAME_MAX + 1]; /* another name that holds locks from that address */
};

/* A client may give its name with its domain in one place and without it in another. */
static bool names_agree(const char *a, const char *b)
{
	size_t shorter = strlen(a) < strlen(b) ? strlen(a) : strlen(b);

	return strncasecmp(a, b, shorter) == 0 && (!a[shorter] || a[shorter] == '.') &&
	       (!b[shorter] || b[shorter] == '.');
}

static bool is_to_go(struct release *release, const struct holder *holder)
{
	const struct lock_client *client = host_client(holder->owner.host);

	if (!address_same_host(&client->address, release->address))
		return false;
	if (release->name && !names_agree(client->name, release->name) &&
	    strcmp(release->name, address_show(&client->address).text) != 0) {
		memcpy(release->stranger, client->name, sizeof(release->stranger));
		return false;
	}
	return !release->state || holder->state != release->state;
}

static void release_in_file(struct locks *locks, struct locked_file *file, void *context)
{
	struct release *release = context;
	unsigned before = release->count;

	for (struct holder *holder = LIST_FIRST(&file->holders), *next; holder; holder = next) {
		next = LIST_NEXT(holder, neighbours);
		if (is_to_go(release, holder)) {
			holder_drop(locks, file, holder);
			release->count++;
		}
	}
	if (release->count > before)
		waiters_serve(locks, file);
}

unsigned locks_release(struct locks *locks, const struct address *address, const char *name,
		       uint32_t state)
{
	struct release release = { address, name, state, .count = 0 };

	if (!hosts_know(locks->hosts, address))
		return 0;
	files_each(locks, release_in_file, &release);
	/* It has not said so itself, so it may live, and would reclaim what is now another's. */
	if (release.count && !name)
		hosts_prune(locks->hosts);
	if (!release.count && release.stranger[0])
		log_limited(
			"\"%s\" at %s has restarted, but the locks from there are held by "
			"\"%s\", and stay: if that is one machine, run `shardnfsctl locks clear "
			"%s`",
			name, address_show(address).text, release.stranger,
			address_show(address).text);
	return release.count;
}

struct listing {
	void (*visit)(void *context, const struct lock_listed *listed);
	void *context;
};

static struct lock_listed listed_for(const struct locked_file *file, const struct holder *holder)
{
	return (struct lock_listed){
		.kind = holder->owner.shares ? LISTED_SHARE : LISTED_HELD,
		.client = host_client(holder->owner.host),
		.process = (int32_t)holder->owner.number,
		.path = file->path,
		.share = holder->share,
	};
}

static void list_file(struct locks *locks, struct locked_file *file, void *context)
{
	const struct listing *listing = context;

	(void)locks;
	for (const struct holder *holder = LIST_FIRST(&file->holders); holder;
	     holder = LIST_NEXT(holder, neighbours)) {
		struct lock_listed listed = listed_for(file, holder);

		if (holder->has_share)
			listing->visit(listing->context, &listed);
		for (size_t i = 0; i < holder->ranges.count; i++) {
			listed.lock = holder->ranges.items[i];
			listing->visit(listing->context, &listed);
		}
	}
	for (const struct waiter *waiter = TAILQ_FIRST(&file->waiters); waiter;
	     waiter = TAILQ_NEXT(waiter, in_file)) {
		struct lock_listed listed = listed_for(file, waiter->holder);

		listed.kind = LISTED_WAITING;
		listed.lock = waiter->lock;
		if (!waiter->granted)
			listing->visit(listing->context, &listed);
	}
}

void locks_each(struct locks *locks, void (*visit)(void *context, const struct lock_listed *listed),
		void *context)
{
	files_each(locks, list_file, &(struct listing){ visit, context });
}

struct locks_stats locks_stats(struct locks *locks)
{
	return (struct locks_stats){
		.holders = locks->holders,
		.ranges = locks->ranges,
		.waiters = locks->waiter_count,
		.hosts = hosts_count(locks->hosts),
		.grace_seconds_left =
			(unsigned)((hosts_grace_left(locks->hosts) + NS_PER_SECOND - 1) /
				   NS_PER_SECOND),
		.refused_at_limit = locks->refused_at_limit,
	};
}
