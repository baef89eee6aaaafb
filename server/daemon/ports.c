/* Opening the port that all programs share, and offering them on it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/daemon/daemon.h"
#include "server/daemon/shared_mark.h"
#include "server/protocols/common/versions.h"
#include "server/protocols/mount/list.h"
#include "server/protocols/nfs2/nfs2.h"
#include "server/protocols/nfs3/nfs3.h"
#include "server/protocols/nfsacl/nfsacl.h"
#include "server/protocols/nsm/nsm.h"
#include "server/protocols/rquota/rquota.h"

static void choose_addresses(struct daemon *daemon)
{
	static char *const loopback[] = { "127.0.0.1", "::1" };
	static char *const everywhere[] = { "0.0.0.0", "::" };
	const struct settings *settings = &daemon->settings;
	bool private = settings->directories.count && !settings->allow.count;
	char *const *texts = settings->bind.count ? settings->bind.items
			     : private            ? loopback
						  : everywhere;
	size_t count = settings->bind.count ? settings->bind.count : COUNT_OF(loopback);

	daemon->addresses = must_calloc(count, sizeof(struct address));
	for (size_t i = 0; i < count; i++)
		address_parse(texts[i], &daemon->addresses[i]);
	daemon->port = (struct net_port){
		.addresses = daemon->addresses,
		.address_count = count,
		.optional_addresses = !settings->bind.count,
		.number = (uint16_t)settings->port,
		.tcp = settings->tcp,
		.udp = settings->udp,
	};
}

static const char *advice_for(int error)
{
	switch (error) {
	case EADDRINUSE:
		return "stop the server that has it, or choose another with --port";
	case EACCES:
		return "run as root, or choose one above 1023 with --port";
	default:
		return "give --bind an address of this machine";
	}
}

/* All MOUNT versions are offered: showmount and media players use old ones even with NFSv3. */
static void offer_programs(struct daemon *daemon)
{
	struct rpc_service *service = &daemon->service;

	if (serves_nfs_version(&daemon->settings, 4))
		rpc_offer(service, &nfs4_program, daemon->nfs4);
	if (serves_nfs_version(&daemon->settings, 3)) {
		rpc_offer(service, &nfs3_program, daemon->ops);
		rpc_offer(service, &nfsacl_program_v3, daemon->ops);
	}
	if (serves_nfs_version(&daemon->settings, 2)) {
		rpc_offer(service, &nfs2_program, daemon->ops);
		rpc_offer(service, &nfsacl_program_v2, daemon->ops);
	}
	rpc_offer(service, &rquota_program_v2, daemon->ops);
	rpc_offer(service, &rquota_program_v1, daemon->ops);
	rpc_offer(service, &mount_program_v3, &daemon->mountd);
	rpc_offer(service, &mount_program_v2, &daemon->mountd);
	rpc_offer(service, &mount_program_v1, &daemon->mountd);
	if (!serves_locks(daemon))
		return;
	rpc_offer(service, &nlm_program_v4, &daemon->lockd);
	rpc_offer(service, &nlm_program_v3, &daemon->lockd);
	rpc_offer(service, &nlm_program_v1, &daemon->lockd);
	rpc_offer(service, &nsm_program, daemon->state);
}

static struct net_limits limits_of(const struct daemon *daemon)
{
	const struct settings *settings = &daemon->settings;
	unsigned connections = (unsigned)settings->max_connections;

	if (connections > descriptor_share(daemon)) {
		connections = descriptor_share(daemon);
		log_info("the limit of %u open files leaves room for %u connections",
			 daemon->open_files, connections);
	}
	return (struct net_limits){ settings->max_buffered, connections,
				    (unsigned)settings->idle_seconds,
				    (unsigned)settings->stall_seconds };
}

bool daemon_open_port(struct daemon *daemon)
{
	daemon->net = net_new(daemon->pool, limits_of(daemon));
	net_set_busy_poll(daemon->net, (unsigned)daemon->settings.busy_poll_us);
	choose_addresses(daemon);

	int error = net_listen(daemon->net, &daemon->port, &daemon->service);

	if (error)
		log_error("cannot listen on port %u of %s: %s: %s", daemon->port.number,
			  address_show(&daemon->port.failed).text, strerror(error),
			  advice_for(error));
	return !error;
}

/* It goes by the mark, since a cluster may keep a question about the directory waiting. */
static bool has_local_state_dir(const struct settings *settings)
{
	char *mark = shared_mark_find(settings->state_dir);
	bool is_local = !mark && access(settings->state_dir, F_OK) == 0;

	free(mark);
	return is_local;
}

/* The port may rightly be the active daemon's, or systemd may have kept it from a crash. */
bool daemon_check_port_for_takeover(struct daemon *daemon)
{
	if (has_local_state_dir(&daemon->settings))
		return true;
	choose_addresses(daemon);

	int error = net_has_inherited(&daemon->port) ? 0 : net_probe(&daemon->port);

	if (error)
		log_warning("a takeover needs port %u of %s: %s: %s", daemon->port.number,
			    address_show(&daemon->port.failed).text, strerror(error),
			    advice_for(error));
	free(daemon->addresses);
	daemon->port.addresses = daemon->addresses = NULL;
	return !error;
}

bool daemon_offer_services(struct daemon *daemon)
{
	daemon->mountd = (struct mountd){ daemon->ops, daemon->exports, mount_list_new() };
	daemon->service.drc = daemon->drc;
	daemon->service.store = daemon->store;
	daemon->service.max_transfer = (uint32_t)daemon->settings.max_xfer;
	daemon->service.settings = &daemon->settings;
	daemon->service.on_missing_version = nfs_log_missing_version;
	offer_programs(daemon);
	return daemon_register_ports(daemon);
}
