/* The statistics of calls, threads, the network, files and locks. */
#include "server/admin/stats.h"

#include <string.h>

#include "server/base/counters.h"
#include "server/base/disks.h"
#include "server/rpc/meter.h"

enum {
	HOTTEST_BUCKETS = 16
};

static void put_threads(const struct section *top, struct pool_stats stats)
{
	struct section group = report_group(top, "threads");

	report_gauge(&group, "count", stats.count, "Calls that can be in the filesystem at once.");
	report_gauge(&group, "most", stats.most, "The highest count that the setting allows.");
	report_gauge(&group, "auto", stats.least < stats.most, "1 if the count follows the load.");
	report_gauge(&group, "busy", stats.busy, "Threads that are running a call that may block.");
	report_gauge(&group, "queued", stats.queued, "Calls that are waiting for a thread.");
	report_counter(&group, "busy_ns", stats.busy_ns, "Time that threads were busy, added up.");
	report_counter(&group, "all_busy_ns", stats.all_busy_ns,
		       "Time during which none was idle.");
	report_counter(&group, "queue_wait_ns", stats.queue_wait_ns,
		       "Time that calls waited for a thread.");
	report_lock(&group, &stats.lock);
}

static void put_procedure(const struct section *procedures, const struct rpc_offer *offer,
			  uint32_t number)
{
	struct procedure_stats stats = meter_read(offer->meters, number);

	if (!stats.calls)
		return;

	struct section program = report_item(procedures, "program", offer->program->name);
	struct section item =
		report_item(&program, "procedure", offer->program->procedures[number].name);

	report_counter(&item, "calls", stats.calls, "Calls that have been answered.");
	report_counter(&item, "errors", stats.errors, "Calls that were answered with an error.");
	report_latency(&item, "queued", &stats.queued, "Time from a call's arrival until it ran.");
	report_latency(&item, "filesystem", &stats.running,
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
	report_counter(item, "calls", traffic->calls, "Calls that have been answered.");
	report_counter(item, "retransmissions", traffic->retransmissions,
		       "Calls that the cache knew as retries.");
	report_counter(item, "received_bytes", traffic->received_bytes, "The size of the calls.");
	report_counter(item, "sent_bytes", traffic->sent_bytes, "The size of their replies.");
}

static void put_client(void *clients, const void *key, const struct traffic *traffic)
{
	struct address address = { 0 };

	if (key)
		memcpy(&address.ip, key, sizeof(address.ip));

	struct section item =
		report_item(clients, "client", key ? address_show(&address).text : "other");

	put_traffic(&item, traffic);
}

static void put_export(void *exports, const void *key, const struct traffic *traffic)
{
	struct section item = report_item(exports, "export", key ? key : "other");

	put_traffic(&item, traffic);
}

static void put_calls(const struct section *top, const struct daemon *daemon)
{
	struct section procedures = report_group(top, "procedures");
	struct section clients = report_group(top, "clients");
	struct section exports = report_group(top, "exports");

	put_procedures(&procedures, &daemon->service);
	put_procedures(&procedures, &daemon->portmapper);
	traffic_each(BY_CLIENT, put_client, &clients);
	traffic_each(BY_EXPORT, put_export, &exports);
}

static void put_event(const struct section *top, enum counter counter, const char *group_key,
		      const char *key, const char *help)
{
	struct section group = report_group(top, group_key);

	report_counter(&group, key, counter_read(counter), help);
}

#define PUT_EVENT(constant, group, key, help) put_event(top, constant, group, key, help);

static void put_network(const struct section *top, const struct net *net)
{
	COUNTERS(PUT_EVENT)

	struct section rpc = report_group(top, "rpc");
	struct section tcp = report_group(top, "tcp");
	struct section udp = report_group(top, "udp");
	uint64_t closed = counter_read(COUNT_CONNECTIONS_CLOSED);

	report_gauge(&tcp, "connections", counter_read(COUNT_CONNECTIONS_ACCEPTED) - closed,
		     "Open connections.");
	report_gauge(&rpc, "watchers", tracing_count, "Programs that are watching each call.");
	report_gauge(&rpc, "buffered_bytes", net_buffered(net),
		     "Memory that calls and replies hold.");
	report_counter(&udp, "overflows", net_datagram_overflows(net),
		       "Datagrams that the kernel had no room for.");
}

static void put_security(const struct section *top, const struct daemon *daemon)
{
	struct section tls = report_group(top, "tls");
	struct section gss = report_group(top, "gss");

	report_gauge(&tls, "expiry_seconds", (uint64_t)daemon_certificate_expiry(daemon),
		     "When the server's or the authority's certificate expires, since 1970; 0 "
		     "without TLS.");
	report_gauge(&gss, "contexts", kerberos_context_count(daemon->kerberos),
		     "Kerberos contexts in force.");
}

static void put_files(const struct section *top, struct fsal_stats stats)
{
	struct section descriptors = report_group(top, "descriptors");
	struct section map = report_group(top, "handle_map");

	report_gauge(&descriptors, "cached", stats.descriptors,
		     "Descriptors kept for files in use.");
	report_lock(&descriptors, &stats.lock);
	report_gauge(&map, "files", stats.mapped_files, "Files in the handle maps that are open.");
}

static void put_disk_as(const struct section *disks, const struct disk_stats *disk, bool absent)
{
	struct section item = report_item(disks, "disk", disk->name);

	report_gauge(&item, "absent", absent, "1 while it is not mounted, and its clients wait.");
	report_gauge(&item, "silent_ns", disk->silent_ns,
		     "How long it has not answered, or 0 while it does.");
	report_gauge(&item, "stalled_calls", disk->waiting_calls,
		     "Calls that have been in it for over 250 ms.");
	report_counter(&item, "refused_calls", disk->refused_calls,
		       "Calls that were told to try later, as it had too many.");
}

struct disk_report {
	struct section section;
	struct text_list absent;
};

static void put_disk(void *context, const struct disk_stats *disk)
{
	struct disk_report *report = context;
	bool absent = false;

	/* Several filesystems may have been mounted on one directory. */
	if (json_object_get(report->section.object, disk->name) && !disk->silent_ns)
		return;
	for (size_t i = 0; i < report->absent.count; i++)
		absent |= strcmp(report->absent.items[i], disk->name) == 0;
	put_disk_as(&report->section, disk, absent);
}

static void put_disks(const struct section *top, const struct handles *handles)
{
	struct disk_report report = { report_group(top, "disks"), handles_absent_disks(handles) };

	disks_each(put_disk, &report);
	for (size_t i = 0; i < report.absent.count; i++)
		put_disk(&report, &(struct disk_stats){ .name = report.absent.items[i] });
	text_list_clear(&report.absent);
}

static void put_file_locks(const struct section *top, struct state *state)
{
	struct locks_stats stats = locks_stats(state);
	struct section group = report_group(top, "file_locks");

	report_gauge(&group, "holders", stats.holders,
		     "Owners with a lock, a wait or a share in a file.");
	report_gauge(&group, "ranges", stats.ranges, "Locked ranges.");
	report_gauge(&group, "waiters", stats.waiters, "Calls that wait for a lock.");
	report_gauge(&group, "hosts", stats.hosts, "Clients that hold locks, or lately did.");
	report_gauge(&group, "grace_seconds_left", stats.grace_seconds_left,
		     "What is left of the grace period.");
	report_counter(&group, "refused_at_limit", stats.refused_at_limit,
		       "Lock calls that met a limit.");
}

static void put_recovery(const struct section *top, const struct store *store)
{
	struct section group = report_group(top, "recovery");

	report_gauge(&group, "saving", store_is_saving(store),
		     "1 while clients' state would outlive a restart.");
	report_gauge(&group, "live_state_bytes", store_size(store),
		     "The size of the file that keeps it.");
}

static void put_state_disk(const struct section *top, struct disk_space space)
{
	struct section group = report_group(top, "state_disk");

	report_gauge(&group, "size_bytes", space.size_bytes,
		     "The size of the state directory's filesystem.");
	report_gauge(&group, "available_bytes", space.available_bytes, "The space left on it.");
	report_gauge(&group, "inodes", space.inodes, "Its inodes, or 0 if it has no fixed number.");
	report_gauge(&group, "available_inodes", space.available_inodes, "The inodes left on it.");
	report_gauge(&group, "age_ns", space.age_ns,
		     "Time since it gave these figures. It is asked once a second.");
}

void stats_gather(const struct section *top, struct daemon *daemon)
{
	if (daemon->failover.is_standby) {
		stats_failover_put(top, daemon);
		stats_process_put(top, daemon, clock_now());
		return;
	}

	struct pool_stats threads = pool_stats(daemon->pool);

	put_calls(top, daemon);
	put_threads(top, threads);
	stats_cache_put(top, daemon->drc, HOTTEST_BUCKETS);
	put_network(top, daemon->net);
	put_security(top, daemon);
	put_files(top, fsal_stats(daemon->backend));
	put_disks(top, daemon->handles);
	put_file_locks(top, daemon->state);
	put_recovery(top, daemon->store);
	put_state_disk(top, disk_space_read(daemon->state_disk));
	stats_nfs4_put(top, daemon);
	stats_failover_put(top, daemon);
	/* With a later uptime, the threads could seem busy for longer than an interval lasted. */
	stats_process_put(top, daemon, threads.taken_at);
}
