#include "server/state/monitored_hosts.h"

#include <stdlib.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/state/hosts_file.h"

bool monitored_hosts_load(struct client_table *table)
{
	struct hosts_file file;
	bool sound = hosts_file_read(table->config, &file);

	table->nsm_number = file.nsm_number;
	table->marked_idle = true;
	for (size_t i = 0; sound && i < file.count; i++) {
		struct client *client = client_table_add(table, &file.clients[i]);

		client->stored = client->may_reclaim = true;
		client->ticket = i + 1;
	}
	free(file.clients);
	return sound;
}

static bool belongs_in_file(const struct client *client, uint64_t idle_before)
{
	return !client->revoked && (client->monitored || client->may_reclaim ||
				    (client->stored && client->idle_since >= idle_before));
}

bool monitored_hosts_store(struct client_table *table, uint64_t idle_before)
{
	struct hosts_file file = { table->nsm_number,
				   must_calloc(table->count + 1, sizeof(*file.clients)), 0 };

	for (const struct client *client = table->first; client; client = client->next)
		if (belongs_in_file(client, idle_before))
			file.clients[file.count++] = client->id;

	bool written = hosts_file_write(table->config, &file);

	for (struct client *client = table->first; written && client; client = client->next)
		client->stored = belongs_in_file(client, idle_before);
	free(file.clients);
	return written;
}

bool monitored_hosts_prune(struct client_table *table, uint64_t idle_before)
{
	const struct client *client = table->first;

	while (client && client->stored == belongs_in_file(client, idle_before))
		client = client->next;
	return !client || monitored_hosts_store(table, idle_before);
}

bool monitored_hosts_add(struct client_table *table, struct client *client)
{
	client->revoked = false;
	client->monitored++;
	if ((client->stored || monitored_hosts_store(table, 0)) && table->marked_idle)
		table->marked_idle = !hosts_file_mark_idle(table->config, false);

	bool stored = client->stored && !table->marked_idle;

	client->monitored -= !stored;
	table->monitored += stored;
	return stored;
}

void monitored_hosts_remove(struct client_table *table, struct client *client)
{
	client->monitored--;
	client->idle_since = clock_now();
	table->monitored--;
	monitored_hosts_mark_if_idle(table);
}

void monitored_hosts_mark_if_idle(struct client_table *table)
{
	if (!table->monitored && !table->grace_end && !table->marked_idle && !table->closed)
		table->marked_idle = hosts_file_mark_idle(table->config, true);
}
