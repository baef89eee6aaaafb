/* Letting clients learn the port: through a running rpcbind, or as the portmapper ourselves. */
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/daemon/daemon.h"
#include "server/protocols/portmap/portmap.h"
#include "server/protocols/portmap/rpcbind.h"

static void list_registrations(const struct rpc_service *service, const struct net_port *port,
			       struct registrations *list)
{
	for (size_t i = 0; i < service->offer_count; i++) {
		const struct rpc_program *program = service->offers[i].program;

		for (const struct registry_transport *each = registry_transports;
		     each < registry_transports + REGISTRY_TRANSPORTS; each++)
			if ((each->stream ? port->tcp : port->udp && !program->needs_stream) &&
			    (each->v4 ? port->has_v4 : port->has_v6))
				list->items[list->count++] =
					(struct registration){ program->number, program->version,
							       each, port->number, BY_DAEMON };
	}
}

/* These are each registered on their own, as the host may run them already. */
static uint32_t group_of(uint32_t program)
{
	return program == NLM_PROGRAM || program == NSM_PROGRAM || program == RQUOTA_PROGRAM ||
			       program == NFSACL_PROGRAM
		       ? program
		       : NFS_PROGRAM;
}

/* This and the two use_ functions return NULL, or the cause of their failure. */
static char *register_group(const struct daemon *daemon, uint32_t group)
{
	const struct registrations *all = &daemon->registrations;
	struct registrations some = { .count = 0 };

	for (size_t i = 0; i < all->count; i++)
		if (group_of(all->items[i].program) == group)
			some.items[some.count++] = all->items[i];
	return rpcbind_register(&some, (group == NLM_PROGRAM || group == NSM_PROGRAM) &&
					       daemon->settings.locks == LOCKS_TAKE_OVER);
}

static bool register_for_locks(const struct daemon *daemon, uint32_t program, const char *loss)
{
	char *cause = register_group(daemon, program);
	bool registered = !cause;

	if (cause)
		log_warning("%s: %s: stop that server, or give --locks take-over", cause, loss);
	free(cause);
	return registered;
}

static char *use_rpcbind(struct daemon *daemon)
{
	list_registrations(&daemon->service, &daemon->port, &daemon->registrations);
	rpcbind_remove_outdated(&daemon->registrations);

	char *cause = register_group(daemon, NFS_PROGRAM);

	if (cause)
		return cause;
	daemon->discovery = BY_RPCBIND;

	/* Clients use the NFS connection for ACLs, so another server's entry is harmless. */
	free(register_group(daemon, NFSACL_PROGRAM));
	cause = register_group(daemon, RQUOTA_PROGRAM);
	if (cause)
		log_info("%s: clients' questions about quotas go there", cause);
	free(cause);
	if (!serves_locks(daemon))
		return NULL;
	daemon->locks_discoverable = register_for_locks(
		daemon, NLM_PROGRAM,
		"clients' lock calls go to this host's lockd and hang, so mount with nolock");
	if (daemon->locks_discoverable)
		register_for_locks(daemon, NSM_PROGRAM,
				   "locks work, but news of a client's reboot goes to this host's "
				   "rpc.statd, so its locks stay until `shardnfsctl locks clear`");
	return NULL;
}

static struct net_port portmapper_port(const struct daemon *daemon)
{
	struct net_port port = daemon->port;

	port.number = PMAPPORT;
	port.tcp = port.udp = true;
	return port;
}

/* After a restart, the socket at that port may be our own, on which nobody answers yet. */
static bool finds_rpcbind(const struct daemon *daemon)
{
	struct net_port port = portmapper_port(daemon);

	return !net_has_inherited(&port) && rpcbind_is_running();
}

static char *use_own_portmapper(struct daemon *daemon)
{
	struct rpc_service *service = &daemon->portmapper;
	struct net_port port = portmapper_port(daemon);

	daemon->registry = registry_new();
	service->drc = daemon->drc;
	service->settings = &daemon->settings;
	rpc_offer(service, &portmap_program_v4, daemon->registry);
	rpc_offer(service, &portmap_program_v3, daemon->registry);
	rpc_offer(service, &portmap_program_v2, daemon->registry);

	int error = net_listen(daemon->net, &port, service);

	if (error)
		return must_format("cannot listen on port %d: %s", PMAPPORT, strerror(error));
	/* Without a host name, rpcinfo tries only this socket. NFS clients do not need it. */
	net_listen_locally(daemon->net, _PATH_RPCBINDSOCK, service);
	list_registrations(service, &port, &daemon->registrations);
	list_registrations(&daemon->service, &daemon->port, &daemon->registrations);
	for (size_t i = 0; i < daemon->registrations.count; i++)
		registry_set(daemon->registry, &daemon->registrations.items[i]);
	daemon->discovery = BY_OWN_PORTMAPPER;
	daemon->locks_discoverable = serves_locks(daemon);
	return NULL;
}

bool daemon_register_ports(struct daemon *daemon)
{
	enum portmap_choice choice = (enum portmap_choice)daemon->settings.portmap;

	if (choice == PORTMAP_OFF)
		return true;

	bool rpcbind =
		choice == PORTMAP_RPCBIND || (choice == PORTMAP_AUTO && finds_rpcbind(daemon));
	char *cause = rpcbind ? use_rpcbind(daemon) : use_own_portmapper(daemon);

	if (cause && choice == PORTMAP_AUTO)
		log_warning("%s: clients must name the port, as shown below", cause);
	else if (cause)
		log_error("%s: try --portmap auto or --portmap off", cause);
	free(cause);
	return daemon->discovery != UNDISCOVERABLE || choice == PORTMAP_AUTO;
}

void daemon_unregister_ports(struct daemon *daemon)
{
	if (daemon->discovery == BY_RPCBIND)
		rpcbind_unregister(&daemon->registrations);
}
