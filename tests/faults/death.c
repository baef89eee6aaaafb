#include "tests/faults/death.h"

void bury_daemon(void)
{
	daemon_kill(&server);
	rpc_reset(&client);
}

void get_killed_by(struct call call)
{
	struct reply reply;

	rpc_send(&client, call);
	require(!rpc_try_receive(&client, &reply), "the call was answered");
	wait_until(program_has_ended(server.pid));
	bury_daemon();
}

void start_after_death(void)
{
	struct identity identity = client.identity;

	daemon_start(&server, server.flags);
	client = rpc_connect(client.route);
	client.identity = identity;
}

void die_of(struct call call)
{
	get_killed_by(call);
	start_after_death();
}
