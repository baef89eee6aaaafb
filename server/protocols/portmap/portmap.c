#include "server/protocols/portmap/portmap.h"

#include <string.h>
#include <time.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/protocols/common/versions.h"
#include "server/xdr/nlm.h"
#include "server/xdr/portmap.h"

enum {
	ADDRESS_SIZE = XDR_UNIT + BINDING_TEXT_MAX,
	DETAIL_SIZE = 2 * ADDRESS_SIZE,
};

static struct registry *registry_of(const struct rpc_call *call)
{
	return call->offer->state;
}

static const struct registry_transport *transport_used(const struct rpc_call *call)
{
	return registry_transport_of(rpc_is_stream(call), address_is_v4(&call->peer));
}

static const struct registry_transport *transport_numbered(uint32_t protocol)
{
	if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP)
		return NULL;
	return registry_transport_of(protocol == IPPROTO_TCP, true);
}

/* A packet from outside cannot claim a loopback address: the kernel drops it. */
static uint32_t change(const struct rpc_call *call, struct registration *registration)
{
	if (!address_is_loopback(&call->peer)) {
		log_limited("refused %s: only this machine may register with its portmapper",
			    address_show(&call->peer).text);
		return false;
	}
	registration->owner = address_is_reserved_port(&call->peer) ? BY_ROOT : BY_ANYONE;
	if (call->header.procedure == PMAPPROC_UNSET)
		return registry_unset(registry_of(call), registration);
	if (!registration->transport)
		return false;
	if (registry_set(registry_of(call), registration))
		return true;
	/* mount.nfs would report only "access denied by server", so the real cause is logged. */
	if (registration->program == NLM_PROGRAM)
		log_limited(
			"this machine's lockd cannot start while shardnfsd is its lock manager, "
			"so its own mounts fail: mount with vers=4 or nolock, or give --locks off");
	return false;
}

static enum rpc_outcome change_mapping(struct rpc_call *call, const struct mapping *args,
				       struct word *res)
{
	struct registration registration = { args->program, args->version,
					     .port = (uint16_t)args->port };

	if (call->header.procedure == PMAPPROC_SET) {
		if (args->port <= UINT16_MAX)
			registration.transport = transport_numbered(args->protocol);
		res->value = change(call, &registration);
		return RPC_DONE;
	}
	/* This version knows only IPv4. */
	for (int stream = 0; stream <= 1; stream++) {
		registration.transport = registry_transport_of(stream, true);
		res->value |= change(call, &registration);
	}
	return RPC_DONE;
}

static enum rpc_outcome change_binding(struct rpc_call *call, const struct binding *args,
				       struct word *res)
{
	struct registration registration = { args->program, args->version,
					     .transport = registry_transport_named(
						     args->netid.data, args->netid.length) };
	struct address address;

	if (universal_parse(args->address.data, args->address.length, &address))
		registration.port = address.port;
	res->value = (registration.transport || !args->netid.length) && change(call, &registration);
	return RPC_DONE;
}

/* A client that is given no port never calls NFS itself. Another server may have the version. */
static void note_query(const struct rpc_call *call, uint32_t program, uint32_t version,
		       const struct registry_transport *transport)
{
	if (program == NFS_PROGRAM &&
	    !registry_port(registry_of(call), program, version, transport, true))
		nfs_log_version_off(call, version);
}

static enum rpc_outcome get_port(struct rpc_call *call, const struct mapping *args,
				 struct word *res)
{
	const struct registry_transport *transport = transport_numbered(args->protocol);

	note_query(call, args->program, args->version, transport);
	res->value =
		registry_port(registry_of(call), args->program, args->version, transport, false);
	return RPC_DONE;
}

/* Copies `bytes` to where they will be encoded, after `offset` bytes of the result. */
static struct span place(const struct rpc_call *call, uint32_t offset, struct span bytes)
{
	return (struct span){ memcpy(rpc_payload(call, offset), bytes.data, bytes.length),
			      bytes.length };
}

/* Answers with the local address of the call, since the client is known to be able to reach it. */
static struct span place_address(const struct rpc_call *call, uint16_t port)
{
	return place(call, XDR_UNIT, span_of(port ? universal_show(&call->local, port).text : ""));
}

/* RFC 1833 says to ignore the netid in the arguments, and use that of the call's transport. */
static enum rpc_outcome get_address(struct rpc_call *call, const struct binding *args,
				    struct universal_address *res)
{
	bool exact = call->header.procedure == RPCBPROC_GETVERSADDR;

	note_query(call, args->program, args->version, transport_used(call));
	res->text = place_address(call, registry_port(registry_of(call), args->program,
						      args->version, transport_used(call), exact));
	return RPC_DONE;
}

static bool plan_dump(struct rpc_call *call)
{
	call->plan.payload_size = RPC_DATAGRAM_TRANSFER;
	return true;
}

static void add_mapping(struct list_writer *writer, const struct registration *each)
{
	struct mapping mapping = { each->program, each->version,
				   each->transport->stream ? IPPROTO_TCP : IPPROTO_UDP,
				   each->port };

	if (each->transport->v4)
		xdr_list_add(writer, (xdr_codec *)xdr_mapping, &mapping);
}

static void add_binding(struct list_writer *writer, const struct registration *each)
{
	struct universal_text address = registry_universal_address(each);
	struct binding binding = { each->program, each->version, span_of(each->transport->netid),
				   span_of(address.text),
				   span_of(each->owner == BY_ANYONE ? "unknown" : "superuser") };

	xdr_list_add(writer, (xdr_codec *)xdr_binding, &binding);
}

static enum rpc_outcome dump(struct rpc_call *call, const struct nothing *args, struct list *res)
{
	struct registrations all;
	struct list_writer writer;

	(void)args;
	registry_copy(registry_of(call), &all);
	xdr_list_begin(&writer, rpc_payload(call, 0), call->plan.payload_size);
	for (size_t i = 0; i < all.count; i++)
		(call->header.version == PMAPVERS ? add_mapping : add_binding)(&writer,
									       &all.items[i]);
	*res = xdr_list_end(&writer);
	return RPC_DONE;
}

static void add_detail(const struct rpc_call *call, const struct binding *args, bool stream,
		       struct list_writer *writer)
{
	const struct registry_transport *transport =
		registry_transport_of(stream, address_is_v4(&call->peer));
	uint16_t port =
		registry_port(registry_of(call), args->program, args->version, transport, true);
	struct universal_text address = universal_show(&call->local, port);
	struct binding_detail detail = {
		.address = span_of(address.text),
		.netid = span_of(transport->netid),
		.semantics = stream ? NC_TPI_COTS_ORD : NC_TPI_CLTS,
		.family = span_of(transport->v4 ? NC_INET : NC_INET6),
		.protocol = span_of(stream ? NC_TCP : NC_UDP),
	};

	if (port)
		xdr_list_add(writer, (xdr_codec *)xdr_binding_detail, &detail);
}

static enum rpc_outcome get_addresses(struct rpc_call *call, const struct binding *args,
				      struct list *res)
{
	struct list_writer writer;

	note_query(call, args->program, args->version, transport_used(call));
	xdr_list_begin(&writer, rpc_payload(call, 0), 2 * DETAIL_SIZE);
	add_detail(call, args, true, &writer);
	add_detail(call, args, false, &writer);
	*res = xdr_list_end(&writer);
	return RPC_DONE;
}

/*
 * Media players find servers by broadcasting an indirect call of NULL. Only that is answered, and
 * without passing anything on: relaying would lend callers our address, and amplify their traffic.
 */
static uint16_t port_for_null(const struct rpc_call *call, const struct indirect_call *args)
{
	const struct registry_transport *transport =
		registry_transport_of(false, address_is_v4(&call->peer));

	return args->procedure == NULLPROC ? registry_port(registry_of(call), args->program,
							   args->version, transport, true)
					   : 0;
}

static enum rpc_outcome call_it2(struct rpc_call *call, const struct indirect_call *args,
				 struct indirect_result2 *res)
{
	res->port = port_for_null(call, args);
	return res->port ? RPC_DONE : RPC_SILENT;
}

static enum rpc_outcome call_it3(struct rpc_call *call, const struct indirect_call *args,
				 struct indirect_result3 *res)
{
	uint16_t port = port_for_null(call, args);

	res->address = place_address(call, port);
	if (port)
		return RPC_DONE;
	return call->header.procedure == RPCBPROC_INDIRECT ? RPC_SYSTEM_ERROR : RPC_SILENT;
}

static enum rpc_outcome get_time(struct rpc_call *call, const struct nothing *args,
				 struct word *res)
{
	(void)call;
	(void)args;
	res->value = (uint32_t)time(NULL);
	return RPC_DONE;
}

static enum rpc_outcome to_transport(struct rpc_call *call, const struct universal_address *args,
				     struct transport_address *res)
{
	union socket_address name;
	struct address address;

	if (universal_parse(args->text.data, args->text.length, &address)) {
		res->max_length = address_to_socket(&address, &name);
		res->bytes = place(call, 2 * XDR_UNIT, (struct span){ &name, res->max_length });
	}
	return RPC_DONE;
}

static enum rpc_outcome to_universal(struct rpc_call *call, const struct transport_address *args,
				     struct universal_address *res)
{
	union socket_address name = { .v6 = { 0 } };

	memcpy(&name, args->bytes.data,
	       args->bytes.length < sizeof(name) ? args->bytes.length : sizeof(name));
	if (name.any.sa_family == AF_INET || name.any.sa_family == AF_INET6) {
		struct address address = address_from_socket(&name.any);

		res->text =
			place(call, XDR_UNIT, span_of(universal_show(&address, address.port).text));
	}
	return RPC_DONE;
}

#define ROW(name, args, handler, result, size) \
	RPC_PROCEDURE(name, args, handler, result, size), RPC_QUICK

static const struct rpc_procedure version2[] = {
	[PMAPPROC_NULL] = RPC_NULL_PROCEDURE,
	[PMAPPROC_SET] = { ROW("set", mapping, change_mapping, word, XDR_UNIT) },
	[PMAPPROC_UNSET] = { ROW("unset", mapping, change_mapping, word, XDR_UNIT) },
	[PMAPPROC_GETPORT] = { ROW("getport", mapping, get_port, word, XDR_UNIT) },
	[PMAPPROC_DUMP] = { ROW("dump", nothing, dump, list, XDR_UNIT), plan_dump },
	[PMAPPROC_CALLIT] = { ROW("callit", indirect_call, call_it2, indirect_result2,
				  2 * XDR_UNIT) },
};

/* Version 3 is the part of version 4 that comes before GETVERSADDR. */
static const struct rpc_procedure version4[] = {
	[NULLPROC] = RPC_NULL_PROCEDURE,
	[RPCBPROC_SET] = { ROW("set", binding, change_binding, word, XDR_UNIT) },
	[RPCBPROC_UNSET] = { ROW("unset", binding, change_binding, word, XDR_UNIT) },
	[RPCBPROC_GETADDR] = { ROW("getaddr", binding, get_address, universal_address,
				   ADDRESS_SIZE) },
	[RPCBPROC_DUMP] = { ROW("dump", nothing, dump, list, XDR_UNIT), plan_dump },
	[RPCBPROC_CALLIT] = { ROW("callit", indirect_call, call_it3, indirect_result3,
				  ADDRESS_SIZE + XDR_UNIT) },
	[RPCBPROC_GETTIME] = { ROW("gettime", nothing, get_time, word, XDR_UNIT) },
	[RPCBPROC_UADDR2TADDR] = { ROW("uaddr2taddr", universal_address, to_transport,
				       transport_address, ADDRESS_SIZE) },
	[RPCBPROC_TADDR2UADDR] = { ROW("taddr2uaddr", transport_address, to_universal,
				       universal_address, ADDRESS_SIZE) },
	[RPCBPROC_GETVERSADDR] = { ROW("getversaddr", binding, get_address, universal_address,
				       ADDRESS_SIZE) },
	[RPCBPROC_INDIRECT] = { ROW("indirect", indirect_call, call_it3, indirect_result3,
				    ADDRESS_SIZE + XDR_UNIT) },
	[RPCBPROC_GETADDRLIST] = { ROW("getaddrlist", binding, get_addresses, list,
				       2 * DETAIL_SIZE + XDR_UNIT) },
};

const struct rpc_program portmap_program_v2 = { "portmap2", PMAPPROG,           PMAPVERS,
						version2,   COUNT_OF(version2), .run = NULL };
const struct rpc_program portmap_program_v3 = {
	"portmap3", PMAPPROG, RPCBVERS, version4, RPCBPROC_GETVERSADDR, .run = NULL
};
const struct rpc_program portmap_program_v4 = { "portmap4", PMAPPROG,           RPCBVERS4,
						version4,   COUNT_OF(version4), .run = NULL };
