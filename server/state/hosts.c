/*
 * A host is on the roster before it gets its first lock, and stays there a while after its last, so
 * that a client that locks and unlocks all day costs no sync.
 */
#include "server/state/hosts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/state/hosts_file.h"

#define LINGER (30 * NS_PER_SECOND)
#define NOTICE_PERIOD (3 * NS_PER_SECOND)
#define NOTICE_PERIOD_AFTER_GRACE (30 * NS_PER_SECOND)
#define RECLAIM_RETRY (70 * NS_PER_SECOND)
#define NOTICE_PATIENCE (900 * NS_PER_SECOND)

struct host {
	struct lock_client client;
	struct host *next;
	struct tally *tally;
	unsigned holders;
	unsigned monitored; /* of those */
	uint64_t idle_since;
	bool listed; /* on the roster */
	bool may_reclaim;
	uint64_t ticket; /* of its notice, or 0 once that is answered or given up */
	uint64_t next_notice;
};

struct hosts {
	struct locks_config config;
	uint32_t state;
	_Atomic uint64_t grace_end; /* 0 outside a grace period */
	_Atomic unsigned count;

	pthread_mutex_t lock; /* guards all below, and the roster */
	struct host *first;
	unsigned monitored;
	uint64_t notices_end;
	uint64_t next_pruning;
	bool marked_idle; /* or may be */
	bool closed;
};

struct tally *host_tally(const struct host *host)
{
	return host->tally;
}

const struct lock_client *host_client(const struct host *host)
{
	return &host->client;
}

bool same_client(const struct lock_client *a, const struct lock_client *b)
{
	return address_same_host(&a->address, &b->address) &&
	       address_same_host(&a->asked, &b->asked) && strcmp(a->name, b->name) == 0;
}

/* NULL if no host has that address. */
static struct tally *tally_at(const struct hosts *hosts, const struct address *address)
{
	for (const struct host *host = hosts->first; host; host = host->next)
		if (address_same_host(&host->client.address, address))
			return host->tally;
	return NULL;
}

static struct host *add(struct hosts *hosts, const struct lock_client *client)
{
	struct host *host = must_malloc(sizeof(*host));
	struct tally *tally = tally_at(hosts, &client->address);

	if (!tally)
		tally = must_calloc(1, sizeof(*tally));
	tally->hosts++;
	*host = (struct host){ .client = *client, .next = hosts->first, .tally = tally };
	hosts->first = host;
	hosts->count++;
	return host;
}

static void host_free(struct host *host)
{
	if (--host->tally->hosts == 0)
		free(host->tally);
	free(host);
}

static bool belongs_on_roster(const struct host *host, uint64_t idle_before)
{
	return host->monitored || host->may_reclaim ||
	       (host->listed && host->idle_since >= idle_before);
}

/* Leaves out those that fell idle before that time. */
static bool store(struct hosts *hosts, uint64_t idle_before)
{
	struct roster roster = { hosts->state,
				 must_calloc(hosts->count + 1, sizeof(*roster.clients)), 0 };

	for (const struct host *host = hosts->first; host; host = host->next)
		if (belongs_on_roster(host, idle_before))
			roster.clients[roster.count++] = host->client;

	bool stored = roster_write(&hosts->config, &roster);

	for (struct host *host = hosts->first; stored && host; host = host->next)
		host->listed = belongs_on_roster(host, idle_before);
	free(roster.clients);
	return stored;
}

static void prune_roster(struct hosts *hosts, uint64_t idle_before)
{
	const struct host *host = hosts->first;

	while (host && host->listed == belongs_on_roster(host, idle_before))
		host = host->next;
	if (host)
		store(hosts, idle_before);
}

static void forget_unneeded(struct hosts *hosts)
{
	for (struct host **place = &hosts->first, *host; (host = *place);) {
		if (host->holders || host->listed || host->ticket) {
			place = &host->next;
			continue;
		}
		*place = host->next;
		hosts->count--;
		host_free(host);
	}
}

static void mark_if_idle(struct hosts *hosts)
{
	if (!hosts->monitored && !hosts->grace_end && !hosts->marked_idle && !hosts->closed)
		hosts->marked_idle = roster_mark_idle(&hosts->config, true);
}

struct hosts *hosts_load(const struct locks_config *config)
{
	struct roster roster;

	if (!roster_read(config, &roster)) {
		free(roster.clients);
		return NULL;
	}

	struct hosts *hosts = must_malloc(sizeof(*hosts));

	*hosts = (struct hosts){ .config = *config,
				 .state = roster.state,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .marked_idle = true };
	for (size_t i = 0; i < roster.count; i++) {
		struct host *host = add(hosts, &roster.clients[i]);

		host->listed = host->may_reclaim = true;
		host->ticket = i + 1;
	}
	free(roster.clients);
	return hosts;
}

void hosts_begin_grace(struct hosts *hosts)
{
	if (!hosts->count)
		return;
	hosts->state = roster_next_state(hosts->state);
	store(hosts, 0);
	hosts->grace_end = clock_now() + hosts->config.grace_seconds * NS_PER_SECOND;
	hosts->notices_end = hosts->grace_end + NOTICE_PATIENCE;
	log_info("locks were held before the restart: for %u s their %u %s may reclaim them, and "
		 "new locks wait",
		 hosts->config.grace_seconds, hosts->count,
		 hosts->count == 1 ? "client" : "clients");
}

void hosts_close(struct hosts *hosts)
{
	prune_roster(hosts, UINT64_MAX);
	hosts->closed = true;
}

void hosts_free(struct hosts *hosts)
{
	for (struct host *host = hosts->first, *next; host; host = next) {
		next = host->next;
		host_free(host);
	}
	free(hosts);
}

static struct host *find(const struct hosts *hosts, const struct lock_client *client)
{
	struct host *host = hosts->first;

	while (host && !same_client(&host->client, client))
		host = host->next;
	return host;
}

static unsigned count_at(const struct hosts *hosts, const struct address *address)
{
	const struct tally *tally = tally_at(hosts, address);

	return tally ? tally->hosts : 0;
}

static bool has_room(const struct hosts *hosts, const struct lock_client *client)
{
	return hosts->count < LOCK_HOSTS_MAX &&
	       count_at(hosts, &client->address) < LOCK_HOSTS_PER_ADDRESS;
}

struct host *hosts_hold(struct hosts *hosts, const struct lock_client *client)
{
	pthread_mutex_lock(&hosts->lock);
	struct host *host = find(hosts, client);

	if (!host && !has_room(hosts, client)) {
		prune_roster(hosts, UINT64_MAX);
		forget_unneeded(hosts);
	}
	if (!host && has_room(hosts, client))
		host = add(hosts, client);
	if (host)
		host->holders++;
	pthread_mutex_unlock(&hosts->lock);
	if (!host)
		log_limited("refused %s a lock, at the limit of %d hosts, or of %d at one address",
			    address_show(&client->address).text, LOCK_HOSTS_MAX,
			    LOCK_HOSTS_PER_ADDRESS);
	return host;
}

bool hosts_monitor(struct hosts *hosts, struct host *host)
{
	pthread_mutex_lock(&hosts->lock);
	host->monitored++;
	if (host->listed || store(hosts, 0))
		hosts->marked_idle = hosts->marked_idle && !roster_mark_idle(&hosts->config, false);

	bool stored = host->listed && !hosts->marked_idle;

	host->monitored -= !stored;
	hosts->monitored += stored;
	pthread_mutex_unlock(&hosts->lock);
	return stored;
}

void hosts_release(struct hosts *hosts, struct host *host, bool monitored)
{
	pthread_mutex_lock(&hosts->lock);
	host->holders--;
	if (monitored) {
		host->monitored--;
		host->idle_since = clock_now();
		hosts->monitored--;
		mark_if_idle(hosts);
	}
	pthread_mutex_unlock(&hosts->lock);
}

void hosts_prune(struct hosts *hosts)
{
	pthread_mutex_lock(&hosts->lock);
	prune_roster(hosts, UINT64_MAX);
	pthread_mutex_unlock(&hosts->lock);
}

bool hosts_know(struct hosts *hosts, const struct address *address)
{
	pthread_mutex_lock(&hosts->lock);
	unsigned count = count_at(hosts, address);
	pthread_mutex_unlock(&hosts->lock);
	return count > 0;
}

unsigned hosts_count(const struct hosts *hosts)
{
	return hosts->count;
}

uint32_t hosts_state(const struct hosts *hosts)
{
	return hosts->state;
}

uint64_t hosts_grace_left(const struct hosts *hosts)
{
	uint64_t end = hosts->grace_end;
	uint64_t now = clock_now();

	return !end ? 0 : now < end ? end - now : 1;
}

bool hosts_may_reclaim(struct hosts *hosts, const struct lock_client *client, bool prolong)
{
	pthread_mutex_lock(&hosts->lock);
	const struct host *host = find(hosts, client);
	bool may = host && host->may_reclaim;
	uint64_t wanted = clock_now() + RECLAIM_RETRY;

	if (may && prolong && wanted > hosts->grace_end && wanted < hosts->notices_end)
		hosts->grace_end = wanted;
	pthread_mutex_unlock(&hosts->lock);
	return may;
}

void hosts_notice_answered(struct hosts *hosts, uint64_t ticket)
{
	pthread_mutex_lock(&hosts->lock);
	for (struct host *host = hosts->first; host; host = host->next)
		if (host->ticket == ticket)
			host->ticket = 0;
	pthread_mutex_unlock(&hosts->lock);
}

/* Even after the grace period, so that a client that comes back learns that its locks are gone. */
static void send_notices(struct hosts *hosts, uint64_t now)
{
	const struct lock_callbacks *callbacks = &hosts->config.callbacks;

	for (struct host *host = hosts->first; host; host = host->next) {
		if (now >= hosts->notices_end)
			host->ticket = 0;
		if (!host->ticket || now < host->next_notice)
			continue;
		host->next_notice =
			now + (hosts->grace_end ? NOTICE_PERIOD : NOTICE_PERIOD_AFTER_GRACE);
		callbacks->notify(callbacks->context, &host->client, hosts->state, host->ticket);
	}
}

/*
 * Those who have not come back leave the roster before anyone gets a new lock. Else, after another
 * restart, they could reclaim what someone else has had in between.
 */
static void end_grace(struct hosts *hosts)
{
	for (struct host *host = hosts->first; host; host = host->next) {
		if (host->ticket && !host->holders)
			log_warning("%s (%s) has not answered the notice of the restart, and has "
				    "lost its locks",
				    host->client.name, address_show(&host->client.address).text);
		host->may_reclaim = false;
	}
	prune_roster(hosts, UINT64_MAX);
	hosts->grace_end = 0;
	mark_if_idle(hosts);
	log_info("the grace period for locks is over");
}

void hosts_tend(struct hosts *hosts)
{
	uint64_t now = clock_now();

	pthread_mutex_lock(&hosts->lock);
	send_notices(hosts, now);
	if (hosts->grace_end && now >= hosts->grace_end)
		end_grace(hosts);
	if (now >= hosts->next_pruning && now > LINGER) {
		hosts->next_pruning = now + LINGER;
		prune_roster(hosts, now - LINGER);
		forget_unneeded(hosts);
	}
	pthread_mutex_unlock(&hosts->lock);
}
