/* Starting state/ and ops/, and connecting the state's callbacks to NLM and NSM. */
#include "server/daemon/daemon.h"
#include "server/protocols/nsm/nsm.h"

static void grant(void *lockd, const struct state_client_id *client, struct lock_notice notice,
		  uint64_t ticket)
{
	nlm_send_grant(lockd, client, notice, ticket);
}

static void notify(void *context, const struct state_client_id *client, uint32_t nsm_number,
		   uint64_t ticket)
{
	const struct lockd *lockd = context;

	nsm_send_notice(lockd->sender, lockd->state, client, nsm_number, ticket);
}

bool daemon_start_operations(struct daemon *daemon)
{
	unsigned descriptors = descriptor_share(daemon);
	struct state_config config = {
		.state_dir = serves_locks(daemon) ? &daemon->state_dir : NULL,
		.backend = daemon->backend,
		.boot_id = daemon->boot_id,
		.grace_seconds = (unsigned)daemon->settings.grace_seconds,
		.holder_limit = descriptors < LOCK_HOLDERS_MAX ? descriptors : LOCK_HOLDERS_MAX,
		.callbacks = { &daemon->lockd, grant, notify },
	};

	daemon->state = state_new(&config);
	if (!daemon->state)
		return false;
	daemon->ops = ops_new(daemon->exports, daemon->handles, daemon->state, daemon->backend);
	daemon->lockd = (struct lockd){ daemon->ops, daemon->exports, daemon->state,
					net_sender(daemon->net) };
	return true;
}
