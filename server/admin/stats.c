/* The figures of the calls, and of the layers that they pass. */
#include "server/admin/stats.h"

#include <string.h>

#include "fsal/posix/posix.h"
#include "server/base/counters.h"
#include "server/rpc/meter.h"

enum {
	HOTTEST_BUCKETS = 16
};

void put_lock(const struct section *section, const struct lock_stats *lock)
{
	struct section group = group_in(section, "lock");

	put_counter(&group, "acquisitions", lock->acquisitions, "Times the lock was taken.");
	put_counter(&group, "contended", lock->contended, "Times that meant waiting.");
	put_counter(&group, "wait_ns", lock->wait_ns, "Time waited for the lock.");
	put_gauge(&group, "longest_wait_ns", lock->longest_wait_ns, "The longest such wait.");
}

static void put_threads(const struct section *top, struct pool_stats stats)
{
	struct section group = group_in(top, "threads");

	put_gauge(&group, "count", stats.count, "Worker threads.");
	put_gauge(&group, "most", stats.most, "The most workers that the setting allows.");
	put_gauge(&group, "auto", stats.least < stats.most, "1 if their number follows the load.");
	put_gauge(&group, "busy", stats.busy, "Workers that are running a call.");
	put_gauge(&group, "queued", stats.queued, "Calls that are waiting for a worker.");
	put_counter(&group, "busy_ns", stats.busy_ns, "Time that workers were busy, added up.");
	put_counter(&group, "all_busy_ns", stats.all_busy_ns, "Time during which none was idle.");
	put_counter(&group, "queue_wait_ns", stats.queue_wait_ns,
		    "Time that calls waited for a worker.");
	put_lock(&group, &stats.lock);
}

static void put_procedure(const struct section *procedures, const struct rpc_offer *offer,
			  uint32_t number)
{
	struct procedure_stats stats = meter_read(offer, number);

	if (!stats.calls)
		return;

	struct section program = item_in(procedures, "program", offer->program->name);
	struct section item =
		item_in(&program, "procedure", offer->program->procedures[number].name);

	put_counter(&item, "calls", stats.calls, "Calls that have been answered.");
	put_counter(&item, "errors", stats.errors, "Calls that were answered with an error.");
	put_latency(&item, "queued", &stats.queued, "Time from a call's arrival until it ran.");
	put_latency(&item, "filesystem", &stats.running,
		    "Time that a call ran, with its wait for the disk.");
}

static void put_procedures(const struct section *procedures, const struct rpc_service *service)
{
	for (const struct rpc_offer *offer = service->offers;
	     offer < service->offers + service->offer_count; offer++)
		for (uint32_t number = 0; number < offer->program->procedure_count; number++)
			put_procedure(procedures, offer, number);
}

static void put_traffic(const struct section *item, const struct traffic *traffic)
{
	put_counter(item, "calls", traffic->calls, "Calls that have been answered.");
	put_counter(item, "retransmissions", traffic->retransmissions,
		    "Calls that the cache knew as retries.");
	put_counter(item, "received_bytes", traffic->received_bytes, "The size of the calls.");
	put_counter(item, "sent_bytes", traffic->sent_bytes, "The size of their replies.");
}

static void put_client(void *clients, const void *key, const struct traffic *traffic)
{
	struct address address = { 0 };

	if (key)
		memcpy(&address.ip, key, sizeof(address.ip));

	struct section item =
		item_in(clients, "client", key ? address_show(&address).text : "other");

	put_traffic(&item, traffic);
}

static void put_export(void *exports, const void *key, const struct traffic *traffic)
{
	struct section item = item_in(exports, "export", key ? key : "other");

	put_traffic(&item, traffic);
}

static void put_calls(const struct section *top, const struct daemon *daemon)
{
	struct section procedures = group_in(top, "procedures");
	struct section clients = group_in(top, "clients");
	struct section exports = group_in(top, "exports");

	put_procedures(&procedures, &daemon->service);
	put_procedures(&procedures, &daemon->portmapper);
	traffic_each(BY_CLIENT, put_client, &clients);
	traffic_each(BY_EXPORT, put_export, &exports);
}

static void put_event(const struct section *top, enum counter counter, const char *group_key,
		      const char *key, const char *help)
{
	struct section group = group_in(top, group_key);

	put_counter(&group, key, counter_read(counter), help);
}

#define PUT_EVENT(constant, group, key, help) put_event(top, constant, group, key, help);

static void put_network(const struct section *top, const struct net *net)
{
	COUNTERS(PUT_EVENT)

	struct section rpc = group_in(top, "rpc");
	struct section tcp = group_in(top, "tcp");
	struct section udp = group_in(top, "udp");
	uint64_t closed = counter_read(COUNT_CONNECTIONS_CLOSED);

	put_gauge(&tcp, "connections", counter_read(COUNT_CONNECTIONS_ACCEPTED) - closed,
		  "Open connections.");
	put_gauge(&rpc, "buffered_bytes", net_buffered(net), "Memory that calls and replies hold.");
	put_counter(&udp, "overflows", net_datagram_overflows(net),
		    "Datagrams that the kernel had no room for.");
}

static void put_files(const struct section *top, struct fsal_stats stats)
{
	struct section descriptors = group_in(top, "descriptors");
	struct section map = group_in(top, "handle_map");

	put_gauge(&descriptors, "cached", stats.descriptors, "Descriptors kept for files in use.");
	put_lock(&descriptors, &stats.lock);
	put_gauge(&map, "files", stats.mapped_files, "Files in the handle maps that are open.");
}

static void put_file_locks(const struct section *top, struct locks *locks)
{
	struct locks_stats stats = locks ? locks_stats(locks) : (struct locks_stats){ 0 };
	struct section group = group_in(top, "file_locks");

	put_gauge(&group, "holders", stats.holders,
		  "Owners with a lock, a wait or a share in a file.");
	put_gauge(&group, "ranges", stats.ranges, "Locked ranges.");
	put_gauge(&group, "waiters", stats.waiters, "Calls that wait for a lock.");
	put_gauge(&group, "hosts", stats.hosts, "Clients that hold locks, or lately did.");
	put_gauge(&group, "grace_seconds_left", stats.grace_seconds_left,
		  "What is left of the grace period.");
	put_counter(&group, "refused_at_limit", stats.refused_at_limit,
		    "Lock calls that met a limit.");
}

void stats_gather(const struct section *top, struct daemon *daemon)
{
	put_calls(top, daemon);
	put_threads(top, pool_stats(daemon->pool));
	put_cache(top, daemon->drc, HOTTEST_BUCKETS);
	put_network(top, daemon->net);
	put_files(top, fsal_stats(daemon->backend));
	put_file_locks(top, daemon->lockd.locks);
	put_process(top, daemon);
}
