#include "server/protocols/nsm/nsm.h"

#include <limits.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/xdr/nsm.h"

static struct state *state_of(const struct rpc_call *call)
{
	return call->offer->state;
}

static enum rpc_outcome nsm_stat(struct rpc_call *call, const struct sm_name *args,
				 struct sm_stat_res *res)
{
	(void)args;
	*res = (struct sm_stat_res){ STAT_SUCC, state_nsm_number(state_of(call)) };
	return RPC_DONE;
}

/* SM_MON is refused. Only this machine's lockd would send it, for its mounts of other servers. */
static enum rpc_outcome nsm_mon(struct rpc_call *call, const struct sm_name *args,
				struct sm_stat_res *res)
{
	if (address_is_loopback(&call->peer))
		log_limited("this machine cannot lock files on %.*s while shardnfsd is its status "
			    "monitor: mount with vers=4 or nolock, or start rpc.statd first",
			    (int)args->name.length, (const char *)args->name.data);
	*res = (struct sm_stat_res){ STAT_FAIL, state_nsm_number(state_of(call)) };
	return RPC_DONE;
}

static enum rpc_outcome nsm_unmon(struct rpc_call *call, const struct sm_name *args,
				  struct word *res)
{
	(void)args;
	res->value = state_nsm_number(state_of(call));
	return RPC_DONE;
}

/* The name selects only among clients at the sender's address, so it cannot free others' locks. */
static enum rpc_outcome nsm_notify(struct rpc_call *call, const struct stat_chge *args,
				   struct nothing *res)
{
	char name[STATE_NAME_MAX + 1];

	(void)res;
	if (span_to_text(args->name, name, sizeof(name)) &&
	    locks_release(state_of(call), &call->peer, name, args->state))
		log_info("%s (%s) has restarted, and its locks are freed", name,
			 address_show(&call->peer).text);
	return RPC_DONE;
}

static const struct rpc_procedure procedures[] = {
	[SM_NULL] = RPC_NULL_PROCEDURE,
	[SM_STAT] = { RPC_PROCEDURE("stat", sm_name, nsm_stat, sm_stat_res, SM_STAT_RES_SIZE),
		      RPC_QUICK },
	[SM_MON] = { RPC_PROCEDURE("mon", sm_name, nsm_mon, sm_stat_res, SM_STAT_RES_SIZE),
		     RPC_QUICK },
	[SM_UNMON] = { RPC_PROCEDURE("unmon", sm_name, nsm_unmon, word, XDR_UNIT), RPC_QUICK },
	[SM_UNMON_ALL] = { RPC_PROCEDURE("unmon_all", sm_name, nsm_unmon, word, XDR_UNIT),
			   RPC_QUICK },
	[SM_SIMU_CRASH] = RPC_EMPTY_PROCEDURE("simu_crash"),
	[SM_NOTIFY] = { RPC_PROCEDURE("notify", stat_chge, nsm_notify, nothing, 0),
			RPC_CHANGES_DATA },
};

const struct rpc_program nsm_program = {
	.name = "nsm",
	.number = NSM_PROGRAM,
	.version = NSM_VERSION,
	.procedures = procedures,
	.procedure_count = COUNT_OF(procedures),
};

static void on_notice_ended(void *state, uint64_t ticket, enum rpc_delivery delivery,
			    struct span result)
{
	(void)result;
	if (delivery == RPC_ANSWERED)
		state_restart_acknowledged(state, ticket);
}

/* Sends two notices, as a client may know us by address or by name. It ignores the other one. */
void nsm_send_notice(struct rpc_sender *sender, struct state *state,
		     const struct state_client_id *client, uint32_t nsm_number, uint64_t ticket)
{
	struct address_text address = address_show(&client->asked);
	char host[HOST_NAME_MAX + 1] = "";
	struct stat_chge args = { span_of(address.text), nsm_number };
	struct rpc_outgoing call = {
		.peer = client->address,
		.source = client->asked,
		.program = NSM_PROGRAM,
		.version = NSM_VERSION,
		.procedure = SM_NOTIFY,
		.encode = (xdr_codec *)xdr_stat_chge,
		.args = &args,
		.ended = on_notice_ended,
		.context = state,
		.ticket = ticket,
	};

	sender->send(sender, &call);
	gethostname(host, sizeof(host) - 1);
	args.name = span_of(host);
	call.ended = NULL;
	sender->send(sender, &call);
}
