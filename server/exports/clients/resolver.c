#include "server/exports/clients/resolver.h"

#include <netdb.h>
#include <pthread.h>

#include "server/base/clock.h"

/* innetgr() is not thread-safe. Only netgroup look-ups wait for this lock. */
static pthread_mutex_t netgroup_lock = PTHREAD_MUTEX_INITIALIZER;

static enum export_lookup outcome_of(int error)
{
	if (!error)
		return EXPORT_LOOKUP_FOUND;
	if (error == EAI_NONAME || error == EAI_NODATA)
		return EXPORT_LOOKUP_ABSENT;
	return EXPORT_LOOKUP_FAILED;
}

static enum export_lookup addresses_of(const char *name, struct export_host *host)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	int error = getaddrinfo(name, NULL, &hints, &found);

	if (error)
		return outcome_of(error);
	for (const struct addrinfo *next = found; next && host->count < EXPORT_HOST_ADDRESSES_MAX;
	     next = next->ai_next)
		host->addresses[host->count++] = address_from_socket(next->ai_addr).ip;
	freeaddrinfo(found);
	return EXPORT_LOOKUP_FOUND;
}

static enum export_lookup name_of(const struct address *address, char name[EXPORT_NAME_MAX])
{
	union socket_address peer;
	socklen_t length = address_to_socket(address, &peer);

	return outcome_of(
		getnameinfo(&peer.any, length, name, EXPORT_NAME_MAX, NULL, 0, NI_NAMEREQD));
}

static bool netgroup_holds(const char *group, const char *host)
{
	pthread_mutex_lock(&netgroup_lock);
	bool holds = innetgr(group, host, NULL, NULL) == 1;
	pthread_mutex_unlock(&netgroup_lock);
	return holds;
}

/* For innetgr(), a NULL host matches any member. */
static bool netgroup_has_members(const char *group)
{
	return netgroup_holds(group, NULL);
}

const struct export_resolver export_system_resolver = {
	.addresses_of = addresses_of,
	.name_of = name_of,
	.netgroup_holds = netgroup_holds,
	.netgroup_has_members = netgroup_has_members,
	.now = clock_now,
};
