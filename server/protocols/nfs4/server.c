/* The server's own structure, and what it shows of its clients and operations. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/operations.h"

struct nfs4_server *nfs4_new(void)
{
	struct nfs4_server *server = MUST_NEW_ALIGNED(struct nfs4_server);

	server->meters = meter_new(OPERATION_NUMBERS);
	pthread_mutex_init(&server->identities, NULL);
	return server;
}

void nfs4_configure(struct nfs4_server *server, const struct nfs4_config *config)
{
	server->config = *config;
	/* All zeros and all ones belong to the special stateids. */
	server->boot = 1 + (uint32_t)(store_epoch(config->store) >> 32) % (UINT32_MAX - 1);
}

void nfs4_free(struct nfs4_server *server)
{
	if (!server)
		return;
	hash_clear(&server->clients);
	hash_clear(&server->clients_by_name);
	hash_clear(&server->sessions);
	free(server->meters);
	free(server);
}

static void on_lease_ended(void *server, uint32_t number)
{
	struct nfs4_client *client = nfs4_client_remove(server, number);

	if (!client)
		return;
	nfs4_drop_callbacks(client);
	nfs4_client_destroy_sessions(client);
	nfs4_client_release(client);
}

struct lease_callbacks nfs4_lease_callbacks(struct nfs4_server *server)
{
	return (struct lease_callbacks){ server, nfs4_send_recall, nfs4_send_lock_notice,
					 on_lease_ended };
}

struct client_listing {
	void (*visit)(void *context, const struct nfs4_listed_client *client);
	void *context;
};

static void list_client(void *context, struct hash_entry *entry)
{
	const struct nfs4_client *client = (const struct nfs4_client *)entry;
	const struct client_listing *listing = context;
	const struct lease *lease = client->lease;
	struct nfs4_listed_client listed = {
		lease_identity(lease),
		"/",
		lease_has_lapsed(lease),
		lease_usage(lease, RESOURCE_OPENS),
		lease_usage(lease, RESOURCE_DELEGATIONS),
		lease_last_renewal(lease),
	};

	if (!client->confirmed_at || lease_has_ended(lease))
		return;
	if (!client->exports[0])
		listing->visit(listing->context, &listed);
	for (size_t i = 0; i < CLIENT_EXPORTS_MAX && client->exports[i]; i++) {
		listed.path = client->exports[i];
		listing->visit(listing->context, &listed);
	}
}

void nfs4_each_client(struct nfs4_server *server,
		      void (*visit)(void *context, const struct nfs4_listed_client *client),
		      void *context)
{
	hash_each(&server->clients, list_client, &(struct client_listing){ visit, context });
}

void nfs4_each_operation(const struct nfs4_server *server,
			 void (*visit)(void *context, const char *name,
				       const struct procedure_stats *stats),
			 void *context)
{
	for (uint32_t number = 0; number < OPERATION_NUMBERS; number++) {
		struct procedure_stats stats = meter_read(server->meters, number);

		if (stats.calls)
			visit(context, nfs4_operations[number].name, &stats);
	}
}

struct lock_stats nfs4_lock_stats(const struct nfs4_server *server)
{
	struct lock_stats stats = { 0 };

	hash_tally(&server->clients, &stats);
	hash_tally(&server->clients_by_name, &stats);
	hash_tally(&server->sessions, &stats);
	return stats;
}
