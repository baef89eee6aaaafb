#include "server/state/clients.h"

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/state/monitored_hosts.h"

#define IDLE_TIMEOUT (30 * NS_PER_SECOND)

static bool has_room(const struct client_table *table, const struct state_client_id *id)
{
	return table->count < CLIENTS_MAX &&
	       client_table_count_at(table, &id->address) < CLIENTS_PER_ADDRESS;
}

/* If the list cannot be written, idle clients stay on it. They have no locks to reclaim. */
static void forget_idle(struct client_table *table, uint64_t idle_before)
{
	monitored_hosts_prune(table, idle_before);
	client_table_forget(table, false);
}

struct client *clients_hold(struct client_table *table, const struct state_client_id *id)
{
	pthread_mutex_lock(&table->lock);

	struct client *client = client_table_find(table, id);

	if (!client && !has_room(table, id))
		forget_idle(table, UINT64_MAX);
	if (!client && has_room(table, id))
		client = client_table_add(table, id);
	if (client)
		client->holders++;
	pthread_mutex_unlock(&table->lock);
	if (!client)
		log_limited("refused %s a lock, at the limit of %d hosts, or of %d at one address",
			    address_show(&id->address).text, CLIENTS_MAX, CLIENTS_PER_ADDRESS);
	return client;
}

bool clients_monitor(struct client_table *table, struct client *client)
{
	pthread_mutex_lock(&table->lock);

	bool stored = monitored_hosts_add(table, client);

	pthread_mutex_unlock(&table->lock);
	return stored;
}

void clients_release(struct client_table *table, struct client *client, bool monitored)
{
	pthread_mutex_lock(&table->lock);
	client->holders--;
	if (monitored)
		monitored_hosts_remove(table, client);
	pthread_mutex_unlock(&table->lock);
}

bool clients_are_known_at(struct client_table *table, const struct address *address)
{
	pthread_mutex_lock(&table->lock);

	unsigned count = client_table_count_at(table, address);

	pthread_mutex_unlock(&table->lock);
	return count > 0;
}

static void mark_revoked(const struct client_table *table, const struct address *address,
			 bool revoked)
{
	for (struct client *client = table->first; client; client = client->next)
		if (client->holders && client->stored &&
		    address_same_host(&client->id.address, address))
			client->revoked = revoked;
}

bool clients_revoke(struct client_table *table, const struct address *address)
{
	pthread_mutex_lock(&table->lock);
	mark_revoked(table, address, true);

	bool stored = monitored_hosts_prune(table, 0);

	if (!stored)
		mark_revoked(table, address, false);
	pthread_mutex_unlock(&table->lock);
	return stored;
}

void clients_expire(struct client_table *table)
{
	uint64_t now = clock_now();

	pthread_mutex_lock(&table->lock);
	if (now >= table->next_pruning && now > IDLE_TIMEOUT) {
		table->next_pruning = now + IDLE_TIMEOUT;
		forget_idle(table, now - IDLE_TIMEOUT);
	}
	pthread_mutex_unlock(&table->lock);
}

void clients_close(struct client_table *table)
{
	pthread_mutex_lock(&table->lock);
	monitored_hosts_prune(table, UINT64_MAX);
	table->closed = true;
	pthread_mutex_unlock(&table->lock);
}
