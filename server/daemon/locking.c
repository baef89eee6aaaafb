/* Joining the locks to the two protocols that serve them. */
#include "server/daemon/daemon.h"
#include "server/protocols/nsm/nsm.h"

static void grant(void *lockd, const struct lock_client *client, struct lock_reminder reminder,
		  uint64_t ticket)
{
	nlm_send_grant(lockd, client, reminder, ticket);
}

static void notify(void *context, const struct lock_client *client, uint32_t state, uint64_t ticket)
{
	const struct lockd *lockd = context;

	nsm_send_notice(lockd->sender, lockd->locks, client, state, ticket);
}

bool prepare_locks(struct daemon *daemon)
{
	unsigned descriptors = descriptor_share(daemon);
	struct locks_config config = {
		.state = &daemon->state_dir,
		.backend = daemon->backend,
		.boot_id = daemon->boot_id,
		.grace_seconds = (unsigned)daemon->settings.grace_seconds,
		.holder_limit = descriptors < LOCK_HOLDERS_MAX ? descriptors : LOCK_HOLDERS_MAX,
		.callbacks = { &daemon->lockd, grant, notify },
	};

	if (daemon->settings.locks == LOCKS_OFF)
		return true;
	daemon->lockd = (struct lockd){ daemon->ops, daemon->exports, locks_new(&config),
					net_sender(daemon->net) };
	return daemon->lockd.locks != NULL;
}
