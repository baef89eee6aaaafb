#include "tests/support/unit/mock_resolver.h"

#include <semaphore.h>
#include <stdio.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/exports/clients/names.h"

struct mock_resolver mock;

static atomic_bool hold_next;
static sem_t held;
static sem_t released;

static const struct {
	const char *name;
	const char *address;
	bool forward;
	bool reverse;
} records[] = {
	{ "ash.home.test", "203.0.113.1", true, true },
	{ "ash.home.test", "2001:db8:a::1", true, true },
	{ "ash", "203.0.113.1", true, false },
	{ "elm2.home.test", "203.0.113.2", true, true },
	{ "elm33.home.test", "203.0.113.3", true, true },
	{ "oak.barn.home.test", "198.51.100.4", true, true },
	{ "ash.elsewhere.test", "198.51.100.5", true, true },
	{ "ash.home.test", "198.51.100.6", false, true },
};

static const struct {
	const char *group;
	const char *host;
} members[] = {
	{ "staff", "ash.home.test" }, { "staff", "198.51.100.77" }, { "all", "ash.home.test" },
	{ "all", "elm2.home.test" },  { "short", "ash" },
};

static bool server_answers(void)
{
	mock.lookups++;
	if (atomic_exchange(&hold_next, false)) {
		sem_post(&held);
		sem_wait(&released);
	}
	return !mock.down;
}

static enum export_lookup addresses_of(const char *name, struct export_host *host)
{
	struct address address;

	if (!server_answers())
		return EXPORT_LOOKUP_FAILED;
	for (size_t i = 0; i < COUNT_OF(records) && !mock.emptied; i++)
		if (records[i].forward && strcasecmp(records[i].name, name) == 0 &&
		    address_parse(records[i].address, &address))
			host->addresses[host->count++] = address.ip;
	return host->count ? EXPORT_LOOKUP_FOUND : EXPORT_LOOKUP_ABSENT;
}

static enum export_lookup name_of(const struct address *address, char name[EXPORT_NAME_MAX])
{
	if (!server_answers())
		return EXPORT_LOOKUP_FAILED;
	for (size_t i = 0; i < COUNT_OF(records) && !mock.emptied; i++) {
		if (records[i].reverse &&
		    strcmp(records[i].address, address_show(address).text) == 0) {
			snprintf(name, EXPORT_NAME_MAX, "%s", records[i].name);
			return EXPORT_LOOKUP_FOUND;
		}
	}
	return EXPORT_LOOKUP_ABSENT;
}

static bool netgroup_holds(const char *group, const char *host)
{
	mock.lookups++;
	for (size_t i = 0; i < COUNT_OF(members); i++)
		if (strcmp(members[i].group, group) == 0 &&
		    (!host || strcmp(members[i].host, host) == 0))
			return true;
	return false;
}

static bool netgroup_has_members(const char *group)
{
	return netgroup_holds(group, NULL);
}

static uint64_t now(void)
{
	return mock.seconds * NS_PER_SECOND;
}

void mock_resolver_install(void)
{
	static const struct export_resolver resolver = {
		.addresses_of = addresses_of,
		.name_of = name_of,
		.netgroup_holds = netgroup_holds,
		.netgroup_has_members = netgroup_has_members,
		.now = now,
	};

	mock = (struct mock_resolver){ 0 };
	sem_init(&held, 0, 0);
	sem_init(&released, 0, 0);
	export_names_use(&resolver);
}

void mock_hold_next_lookup(void)
{
	hold_next = true;
}

void mock_await_held_lookup(void)
{
	sem_wait(&held);
}

void mock_release_lookup(void)
{
	sem_post(&released);
}
