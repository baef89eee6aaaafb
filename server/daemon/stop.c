/* Taking the layers apart, from the top down. */
#include "server/daemon/daemon.h"
#include "server/protocols/mount/list.h"

void stop_daemon(struct daemon *daemon)
{
	withdraw_ports(daemon);
	net_stop(daemon->net);
	locks_stop(daemon->lockd.locks);
	pool_free(daemon->pool);
	locks_free(daemon->lockd.locks);
	net_free(daemon->net);
	rpc_withdraw_offers(&daemon->service);
	rpc_withdraw_offers(&daemon->portmapper);
	free(daemon->addresses);
	registry_free(daemon->registry);
	mount_list_free(daemon->mountd.mounts);
	drc_free(daemon->drc);
	audit_stop(daemon);
	ops_free(daemon->ops);
	exports_free(daemon->exports);
	fsal_free(daemon->backend);
	state_dir_close(&daemon->state_dir);
}
