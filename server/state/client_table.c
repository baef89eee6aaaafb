#include "server/state/client_table.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

bool client_table_same_id(const struct state_client_id *a, const struct state_client_id *b)
{
	return address_same_host(&a->address, &b->address) &&
	       address_same_host(&a->asked, &b->asked) && strcmp(a->name, b->name) == 0;
}

struct client *client_table_find(const struct client_table *table, const struct state_client_id *id)
{
	struct client *client = table->first;

	while (client && !client_table_same_id(&client->id, id))
		client = client->next;
	return client;
}

/* NULL if no client has that address. */
static struct address_usage *usage_at(const struct client_table *table,
				      const struct address *address)
{
	for (const struct client *client = table->first; client; client = client->next)
		if (address_same_host(&client->id.address, address))
			return client->usage;
	return NULL;
}

unsigned client_table_count_at(const struct client_table *table, const struct address *address)
{
	const struct address_usage *usage = usage_at(table, address);

	return usage ? usage->clients : 0;
}

struct client *client_table_add(struct client_table *table, const struct state_client_id *id)
{
	struct client *client = must_malloc(sizeof(*client));
	struct address_usage *usage = usage_at(table, &id->address);

	if (!usage)
		usage = must_calloc(1, sizeof(*usage));
	usage->clients++;
	*client = (struct client){ .id = *id, .usage = usage, .next = table->first };
	table->first = client;
	table->count++;
	return client;
}

void client_table_forget(struct client_table *table, bool all)
{
	for (struct client **link = &table->first, *client; (client = *link);) {
		if (!all && (client->holders || client->stored || client->ticket)) {
			link = &client->next;
			continue;
		}
		*link = client->next;
		table->count--;
		if (--client->usage->clients == 0)
			free(client->usage);
		free(client);
	}
}
