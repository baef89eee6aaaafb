/* The statistics of NFSv4: its operations, and what its clients hold. */
#include "server/admin/stats.h"

static void put_operation(void *operations, const char *name, const struct procedure_stats *stats)
{
	struct section item = report_item(operations, "operation", name);

	report_counter(&item, "calls", stats->calls, "Operations that have run within a COMPOUND.");
	report_counter(&item, "errors", stats->errors, "Those that gave an error.");
	report_latency(&item, "filesystem", &stats->running, "Time that an operation ran.");
}

static void put_resource(const struct section *resources, const struct resource_stats *stats)
{
	struct section item = report_item(resources, "resource", stats->name);

	report_gauge(&item, "used", stats->used, "How many all clients have.");
	report_gauge(&item, "limit", stats->limit,
		     "How many they may have. One address gets three quarters.");
	report_counter(&item, "refused", stats->refused,
		       "Times that a client got fewer than it wanted.");
}

void stats_nfs4_put(const struct section *top, struct daemon *daemon)
{
	struct leases_stats stats = leases_stats(daemon->state);
	struct lock_stats of_sessions = nfs4_lock_stats(daemon->nfs4);
	struct section group = report_group(top, "nfs4");
	struct section operations = report_group(&group, "operations");
	struct section resources = report_group(&group, "resources");
	struct section sessions = report_group(&group, "session_tables");
	struct section state = report_group(&group, "state_tables");

	nfs4_each_operation(daemon->nfs4, put_operation, &operations);
	for (unsigned i = 0; i < RESOURCES; i++)
		put_resource(&resources, &stats.resources[i]);
	report_gauge(&group, "lapsed_clients", stats.lapsed,
		     "Clients that have been silent for longer than a lease.");
	report_counter(&group, "evicted_clients", stats.taken_away,
		       "Lapsed clients that lost their state, as others needed it.");
	report_gauge(&group, "descriptors", stats.descriptors,
		     "Descriptors kept for open and delegated files.");
	report_counter(&group, "opens_without_descriptor", stats.opens_without_descriptor,
		       "Opens for which none was left.");
	report_counter(&group, "recalls", stats.recalls, "Delegations that were recalled.");
	report_counter(&group, "revocations", stats.revocations,
		       "Those that were not returned in time.");
	report_lock(&sessions, &of_sessions);
	report_lock(&state, &stats.lock);
}
