#include "server/state/grace.h"

#include <stdatomic.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/disks.h"
#include "server/base/log.h"
#include "server/state/hosts_file.h"
#include "server/state/monitored_hosts.h"

#define NOTICE_PERIOD (3 * NS_PER_SECOND)
#define NOTICE_PERIOD_AFTER_GRACE (30 * NS_PER_SECOND)
#define NOTICE_TIMEOUT (900 * NS_PER_SECOND)
#define RECLAIM_RETRY (70 * NS_PER_SECOND)
#define STORE_RETRY NS_PER_SECOND
#define QUIET_TIME (3 * NS_PER_SECOND)
#define DATAGRAM_RETRY (10 * NS_PER_SECOND) /* that of Linux's lock manager */
#define WAIT_FOR_ADDRESS (10 * NS_PER_SECOND)

/* The client's name follows. The layout is fixed. */
struct saved_notice {
	struct address address;
	struct address asked;
	uint64_t end;
};

/* Without the notice, a client would go on believing in locks that it has lost. */
static void save_notice(struct client_table *table, struct client *client)
{
	struct saved_notice saved = { client->id.address, client->id.asked, table->notices_end };

	store_put(table->config->store, &client->notice_record,
		  &(struct store_content){
			  STORE_PARTS(STORE_NOTICE, { &saved, sizeof(saved) },
				      { client->id.name, strlen(client->id.name) }) });
}

static void end_notice(struct client_table *table, struct client *client)
{
	client->ticket = 0;
	store_drop(table->config->store, &client->notice_record);
}

static bool take_notice(void *context, struct store_record *record)
{
	struct client_table *table = context;
	struct saved_notice saved;

	if (!table->config->grace_seconds || !store_take(record, &saved, sizeof(saved)) ||
	    record->length > STATE_NAME_MAX)
		return false;

	struct state_client_id id = { saved.address, saved.asked, "" };

	store_take(record, id.name, record->length);

	struct client *client = client_table_find(table, &id);

	if (!client)
		client = client_table_add(table, &id);
	client->notice_record = record->ref;
	client->ticket = clock_now();
	client->next_notice = clock_now();
	if (saved.end > table->notices_end)
		table->notices_end = saved.end;
	return true;
}

void grace_restore_notices(struct client_table *table)
{
	store_restore(table->config->store, STORE_NOTICE, take_notice, table);
}

void grace_skip(struct client_table *table)
{
	for (struct client *client = table->first; client; client = client->next) {
		client->may_reclaim = false;
		client->ticket = 0;
		client->idle_since = clock_now();
	}
}

static unsigned count_reclaimers(const struct client_table *table)
{
	unsigned count = 0;

	for (const struct client *client = table->first; client; client = client->next)
		count += client->may_reclaim;
	return count;
}

/* A client ignores a notice with the number that it has had before. */
static void take_next_nsm_number(struct client_table *table)
{
	table->nsm_number = hosts_file_next_nsm_number(table->nsm_number);
	/* A failure is harmless here: the list is unchanged, and the number follows the clock. */
	monitored_hosts_store(table, 0);
}

void grace_notify(struct client_table *table, const struct state_client_id *id)
{
	pthread_mutex_lock(&table->lock);

	struct client *client = client_table_find(table, id);

	if (client) {
		/* One that has not been sent yet also covers this loss. */
		if (!client->ticket || client->next_notice)
			take_next_nsm_number(table);
		client->ticket = clock_now();
		table->notices_end = clock_now() + NOTICE_TIMEOUT;
		client->next_notice = 0;
		save_notice(table, client);
	}
	pthread_mutex_unlock(&table->lock);
}

void grace_begin(struct client_table *table)
{
	unsigned seconds = table->config->grace_seconds;
	unsigned count = count_reclaimers(table);

	if (!count)
		return;
	pthread_mutex_lock(&table->lock);
	take_next_nsm_number(table);
	table->grace_end = clock_now() + seconds * NS_PER_SECOND;
	table->notices_end = table->grace_end + NOTICE_TIMEOUT;
	if (table->config->may_move)
		table->awaits_address_until = clock_now() + WAIT_FOR_ADDRESS;
	for (struct client *client = table->first; client; client = client->next)
		if (client->ticket)
			save_notice(table, client);
	pthread_mutex_unlock(&table->lock);
	log_info("locks were held before the restart: for %u s their %u %s may reclaim them, and "
		 "new locks wait",
		 seconds, count, count == 1 ? "client" : "clients");
}

uint64_t grace_left(const struct client_table *table)
{
	uint64_t end = table->grace_end;
	uint64_t now = clock_now();

	return !end ? 0 : now < end ? end - now : 1;
}

bool grace_may_reclaim(struct client_table *table, const struct state_client_id *id, bool prolong)
{
	pthread_mutex_lock(&table->lock);

	const struct client *client = client_table_find(table, id);
	bool may = client && client->may_reclaim && !client->revoked;
	uint64_t wanted = clock_now() + RECLAIM_RETRY;

	table->awaits_retry |= may && prolong;
	if (may && prolong && wanted > table->grace_end && wanted < table->notices_end)
		table->grace_end = wanted;
	pthread_mutex_unlock(&table->lock);
	return may;
}

void grace_expect_reclaim(struct client_table *table, bool is_datagram)
{
	uint64_t wanted = clock_now() + QUIET_TIME + (is_datagram ? DATAGRAM_RETRY : 0);

	for (uint64_t until = table->reclaims_expected_until; until < wanted;)
		if (atomic_compare_exchange_weak(&table->reclaims_expected_until, &until, wanted))
			break;
}

void grace_prolong(struct client_table *table, uint64_t ns)
{
	pthread_mutex_lock(&table->lock);
	if (table->grace_end)
		table->grace_end += ns;
	pthread_mutex_unlock(&table->lock);
	grace_expect_reclaim(table, false);
}

void grace_hear_from(struct client_table *table, const struct state_client_id *id)
{
	if (!table->grace_end)
		return;
	pthread_mutex_lock(&table->lock);

	struct client *client = client_table_find(table, id);

	if (client && client->may_reclaim && !client->is_heard) {
		client->is_heard = true;
		grace_expect_reclaim(table, false);
	}
	pthread_mutex_unlock(&table->lock);
}

void grace_notice_answered(struct client_table *table, uint64_t ticket)
{
	pthread_mutex_lock(&table->lock);
	for (struct client *client = table->first; client; client = client->next)
		if (client->ticket == ticket) {
			end_notice(table, client);
			grace_expect_reclaim(table, false);
		}
	pthread_mutex_unlock(&table->lock);
}

/* Notices continue after the grace period, so that a late client learns that its locks are gone. */
static void send_notices(struct client_table *table, uint64_t now)
{
	const struct state_callbacks *callbacks = &table->config->callbacks;

	for (struct client *client = table->first; client; client = client->next) {
		if (now >= table->notices_end)
			end_notice(table, client);
		if (!client->ticket || now < client->next_notice)
			continue;

		/* A client may know its server only by the address that the notice comes from. */
		if (now < table->awaits_address_until && !address_is_own(&client->id.asked))
			continue;
		client->next_notice =
			now + (table->grace_end ? NOTICE_PERIOD : NOTICE_PERIOD_AFTER_GRACE);
		callbacks->notify(callbacks->context, &client->id, table->nsm_number,
				  client->ticket);
	}
}

static void end_reclaiming(struct client *client)
{
	if (client->may_reclaim && client->ticket && !client->holders)
		log_warning("%s (%s) has not answered the notice of the restart, and has lost its "
			    "locks",
			    client->id.name, address_show(&client->id.address).text);
	client->may_reclaim = false;
}

/*
 * Clients that have not come back must be off the stored list before anyone gets a new lock.
 * Otherwise, after another restart, they could reclaim a lock that someone else has held between.
 */
static void end_grace(struct client_table *table, uint64_t now)
{
	for (struct client *client = table->first; client; client = client->next)
		end_reclaiming(client);
	if (!monitored_hosts_prune(table, UINT64_MAX)) {
		log_limited("new locks wait until the state directory %s can be written",
			    table->config->state_dir->path);
		table->grace_end = now + STORE_RETRY;
		return;
	}
	table->grace_end = 0;
	monitored_hosts_mark_if_idle(table);
	log_info("the grace period for locks is over");
}

/*
 * The protocol has no way to say so. But a client that has been notified sends its reclaims one
 * after another, and so has finished if it can reach the daemon and has sent none for a while.
 */
static bool all_have_finished(const struct client_table *table, uint64_t now)
{
	if (!table->config->may_move || table->awaits_retry || table->running_reclaims ||
	    now < table->reclaims_expected_until)
		return false;
	for (const struct client *client = table->first; client; client = client->next)
		if (client->may_reclaim && (client->ticket || !client->is_heard))
			return false;
	return true;
}

/* A reclaim may be queued behind the calls that wait for it. */
static void note_silent_disk(void *table, const struct disk_stats *disk)
{
	if (disk->silent_ns)
		grace_expect_reclaim(table, false);
}

void grace_tick(struct client_table *table)
{
	uint64_t now = clock_now();

	if (table->grace_end)
		disks_each(note_silent_disk, table);
	pthread_mutex_lock(&table->lock);
	send_notices(table, now);
	if (table->grace_end && (now >= table->grace_end || all_have_finished(table, now)))
		end_grace(table, now);
	pthread_mutex_unlock(&table->lock);
}
