#include "server/protocols/portmap/registry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

struct registry {
	pthread_mutex_t lock;
	struct registrations all;
};

const struct registry_transport registry_transports[REGISTRY_TRANSPORTS] = {
	{ "tcp", .stream = true, .v4 = true },
	{ "udp", .stream = false, .v4 = true },
	{ "tcp6", .stream = true, .v4 = false },
	{ "udp6", .stream = false, .v4 = false },
};

const struct registry_transport *registry_transport_of(bool stream, bool v4)
{
	return &registry_transports[(v4 ? 0 : 2) + (stream ? 0 : 1)];
}

const struct registry_transport *registry_transport_named(const char *netid, size_t length)
{
	for (int i = 0; i < REGISTRY_TRANSPORTS; i++)
		if (strlen(registry_transports[i].netid) == length &&
		    memcmp(registry_transports[i].netid, netid, length) == 0)
			return &registry_transports[i];
	return NULL;
}

struct registry *registry_new(void)
{
	struct registry *registry = must_calloc(1, sizeof(*registry));

	pthread_mutex_init(&registry->lock, NULL);
	return registry;
}

void registry_free(struct registry *registry)
{
	free(registry);
}

static uint16_t find_port(const struct registrations *all, uint32_t program, uint32_t version,
			  const struct registry_transport *transport, bool exact)
{
	uint16_t port = 0;

	for (size_t i = 0; i < all->count; i++) {
		const struct registration *each = &all->items[i];

		if (each->program != program || each->transport != transport)
			continue;
		if (each->version == version)
			return each->port;
		if (!exact)
			port = each->port;
	}
	return port;
}

uint16_t registry_port(struct registry *registry, uint32_t program, uint32_t version,
		       const struct registry_transport *transport, bool exact)
{
	pthread_mutex_lock(&registry->lock);
	uint16_t port = find_port(&registry->all, program, version, transport, exact);
	pthread_mutex_unlock(&registry->lock);
	return port;
}

bool registry_set(struct registry *registry, const struct registration *wanted)
{
	struct registrations *all = &registry->all;

	pthread_mutex_lock(&registry->lock);
	uint16_t port = find_port(all, wanted->program, wanted->version, wanted->transport, true);

	if (!port && wanted->port && all->count < REGISTRATIONS_MAX) {
		all->items[all->count++] = *wanted;
		port = wanted->port;
	}
	pthread_mutex_unlock(&registry->lock);
	return port && port == wanted->port;
}

static bool removes(const struct registration *unwanted, const struct registration *each)
{
	return each->program == unwanted->program && each->version == unwanted->version &&
	       (!unwanted->transport || each->transport == unwanted->transport) &&
	       each->owner >= unwanted->owner;
}

bool registry_unset(struct registry *registry, const struct registration *unwanted)
{
	struct registrations *all = &registry->all;
	size_t kept = 0;

	pthread_mutex_lock(&registry->lock);
	for (size_t i = 0; i < all->count; i++)
		if (!removes(unwanted, &all->items[i]))
			all->items[kept++] = all->items[i];

	bool removed = kept < all->count;

	all->count = kept;
	pthread_mutex_unlock(&registry->lock);
	return removed;
}

void registry_copy(struct registry *registry, struct registrations *copy)
{
	pthread_mutex_lock(&registry->lock);
	*copy = registry->all;
	pthread_mutex_unlock(&registry->lock);
}

struct universal_text registry_universal_address(const struct registration *registration)
{
	struct address any = address_any(registration->transport->v4, 0);

	return universal_show(&any, registration->port);
}
