/* Taking the layers apart, from the top down. */
#include "server/daemon/daemon.h"
#include "server/protocols/mount/list.h"

void daemon_stop(struct daemon *daemon)
{
	daemon_unregister_ports(daemon);
	net_stop(daemon->net);
	state_stop(daemon->state);
	pool_free(daemon->pool);
	state_free(daemon->state);
	net_free(daemon->net);
	rpc_withdraw_offers(&daemon->service);
	rpc_withdraw_offers(&daemon->portmapper);
	free(daemon->addresses);
	registry_free(daemon->registry);
	mount_list_free(daemon->mountd.mounts);
	drc_free(daemon->drc);
	audit_stop(daemon);
	ops_free(daemon->ops);
	handles_free(daemon->handles);
	exports_free(daemon->exports);
	fsal_free(daemon->backend);
	state_dir_close(&daemon->state_dir);
}
