/* Making a call of the intent that the last daemon left, so that it can be settled. */
#include <string.h>
#include <sys/param.h>

#include "server/rpc/meter.h"
#include "server/rpc/saved_call.h"

static struct saved_call saved_in(const struct intent *intent)
{
	struct saved_call saved = { 0 };

	memcpy(&saved, intent->caller.iov_base, MIN(intent->caller.iov_len, sizeof(saved)));
	return saved;
}

/* Reads what follows the groups, if anything does. */
static bool restore_names(struct rpc_call *call, struct iovec caller)
{
	size_t start =
		offsetof(struct saved_call, groups) + call->caller.group_count * sizeof(uint32_t);
	const char *bytes = caller.iov_base;

	if (caller.iov_len <= start + sizeof(call->principal))
		return caller.iov_len == start;
	if (caller.iov_len > sizeof(struct saved_caller) || bytes[caller.iov_len - 1])
		return false;
	memcpy(&call->principal, bytes + start, sizeof(call->principal));
	if (call->transport->protection == RPC_ENCRYPTED_AND_CERTIFIED)
		rpc_transport_set_certificate(call->transport,
					      bytes + start + sizeof(call->principal));
	return true;
}

bool rpc_unfinished_is_stream(const struct intent *intent)
{
	return saved_in(intent).is_stream;
}

static bool has_its_key(void *context)
{
	const struct rpc_call *call = context;
	struct drc_key key = rpc_key_of(call);

	return memcmp(&key, &call->cached.key, sizeof(key)) == 0;
}

bool rpc_accept_unfinished(struct rpc_call *call, struct intent *intent)
{
	struct saved_call saved = saved_in(intent);
	struct span args = { intent->arguments.iov_base, (uint32_t)intent->arguments.iov_len };

	if (saved.group_count > RPC_GROUPS_MAX || saved.protection > RPC_ENCRYPTED_AND_CERTIFIED)
		return false;
	call->peer = saved.peer;
	call->local = saved.local;
	call->transport->protection = saved.protection;
	call->header = (struct call_header){ saved.xid,       RPC_MSG_VERSION,
					     saved.program,   saved.version,
					     saved.procedure, .credential.flavor = saved.flavor };
	call->caller = (struct authsys){ .uid = saved.uid,
					 .gid = saved.gid,
					 .group_count = saved.group_count };
	memcpy(call->caller.groups, saved.groups, sizeof(saved.groups));
	meter_arrival(call, args.length);
	if (!restore_names(call, intent->caller) ||
	    !rpc_accept_arguments(call, saved.flavor, args) || !rpc_changes(call))
		return false;
	if (saved.is_cached)
		rpc_identify(call, saved.key);
	else
		call->plan.has_own_cache = true;
	intent->has_its_arguments = has_its_key;
	intent->context = call;
	call->intent = intent;
	return true;
}
