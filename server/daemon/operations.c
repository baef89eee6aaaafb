/* Starting state/ and ops/, and connecting the state's callbacks to the protocols. */
#include <sodium.h>
#include <stdlib.h>

#include "fsal/posix/posix.h"
#include "server/base/memory.h"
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

static enum fsal_error locate(void *handles, struct state_handle handle, struct state_place *place,
			      const char **export_path)
{
	struct location location;
	enum fsal_error error = handles_relocate(handles, handle.bytes, handle.length, &location);

	if (location.volume)
		*export_path = handles_path_of(&location);
	if (!error)
		*place = (struct state_place){ location.files, location.id };
	return error;
}

static unsigned unused_of(unsigned share, uint64_t most_used)
{
	return share > most_used ? share - (unsigned)most_used : 0;
}

/* Open files get half of the running calls' share, and what connections and idle files leave. */
static struct lease_config lease_config_of(struct daemon *daemon)
{
	static const enum delegation_policy policies[] = {
		[DELEGATIONS_AUTO] = DELEGATE_IF_KERNEL_DOES,
		[DELEGATIONS_ON] = DELEGATE_ALWAYS,
		[DELEGATIONS_OFF] = DELEGATE_NEVER,
	};
	const struct settings *settings = &daemon->settings;
	unsigned share = descriptor_share(daemon);

	if (!serves_nfs_version(settings, 4))
		return (struct lease_config){ 0 };
	return (struct lease_config){
		.seconds = (unsigned)settings->lease_seconds,
		.descriptor_limit = share / 2 + unused_of(share, settings->max_connections) +
				    unused_of(share, FSAL_POSIX_IDLE_MAX),
		.delegations = policies[settings->delegations],
		.callbacks = nfs4_lease_callbacks(daemon->nfs4),
	};
}

static struct nfs4_config nfs4_config_of(const struct daemon *daemon)
{
	return (struct nfs4_config){
		.ops = daemon->ops,
		.exports = daemon->exports,
		.state = daemon->state,
		.store = daemon->store,
		.sender = net_sender(daemon->net),
		.server_id = handles_server_id(daemon->handles),
		.minor_versions = served_minor_versions(&daemon->settings),
		.lease_seconds = (unsigned)daemon->settings.lease_seconds,
		.always_delegates = daemon->settings.delegations == DELEGATIONS_ON,
	};
}

bool daemon_start_operations(struct daemon *daemon)
{
	daemon->nfs4 = nfs4_new();

	unsigned descriptors = descriptor_share(daemon);
	struct state_config config = {
		.state_dir = &daemon->state_dir,
		.backend = daemon->backend,
		.boot_id = daemon->boot_id,
		.grace_seconds =
			serves_locks(daemon) ? (unsigned)daemon->settings.grace_seconds : 0,
		.holder_limit = descriptors < LOCK_HOLDERS_MAX ? descriptors : LOCK_HOLDERS_MAX,
		.callbacks = { &daemon->lockd, grant, notify },
		.leases = lease_config_of(daemon),
		.store = daemon->store,
		.locator = { daemon->handles, locate },
		.trusts_grace_files = daemon->earlier_mark != 0,
		.may_move = daemon->failover.is_shared || daemon->settings.standby,
		.awaits_disks_until = daemon->failover.has_succeeded
					      ? clock_now() + STATE_TAKEOVER_SECONDS * NS_PER_SECOND
					      : 0,
	};

	daemon->state = state_new(&config);
	if (!daemon->state)
		return false;
	daemon->ops = ops_new(daemon->exports, daemon->handles, daemon->state, daemon->backend);
	daemon->lockd = (struct lockd){ daemon->ops, daemon->exports, daemon->state,
					net_sender(daemon->net) };

	struct nfs4_config of_nfs4 = nfs4_config_of(daemon);

	handles_derive_secret(daemon->handles, of_nfs4.secret, sizeof(of_nfs4.secret));
	nfs4_configure(daemon->nfs4, &of_nfs4);
	return true;
}

/* In this order, a kill at any point leaves the two files with a mark in common. */
static void mark_files(const struct daemon *daemon)
{
	uint32_t mark = 1 + randombytes_uniform(UINT32_MAX);

	store_mark(daemon->store, mark);
	drc_journal_mark(daemon->drc, mark);
	store_mark(daemon->store, mark);
}

/* systemd's usual limit on a start would end it just before the wait for a disk does. */
static void ask_for_time_to_start(void)
{
	char *message = must_format("EXTEND_TIMEOUT_USEC=%d000000", 2 * STATE_TAKEOVER_SECONDS);

	daemon_notify_systemd(message);
	free(message);
}

void daemon_restore_state(struct daemon *daemon)
{
	if (daemon->failover.has_succeeded)
		ask_for_time_to_start();
	mark_files(daemon);
	state_restore(daemon->state);
	nfs4_restore(daemon->nfs4);
	daemon->failover.has_restored = true;
}
