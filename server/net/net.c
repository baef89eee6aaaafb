/* Starting the loops, and stopping them without dropping a call. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/base/wait.h"
#include "server/net/internal.h"
#include "server/net/threads.h"

struct net *net_new(struct pool *pool, struct net_limits limits)
{
	struct net *net = must_calloc(1, sizeof(*net));
	unsigned count = threads_processor_count();

	net->pool = net->watchdog.pool = pool;
	net->quotas.limits = limits;
	net->quotas.stalled_bytes = pool_stalled_bytes(pool);
	pool_limit_memory(pool, limits.buffered / 4);
	arc4random_buf(&net->quotas.seed, sizeof(net->quotas.seed));
	sem_init(&net->loop_ended, 0, 0);
	sem_init(&net->call_settled, 0, 0);
	net->loop_count = net->watchdog.loop_count = count < LOOPS_MAX ? count : LOOPS_MAX;
	net->loops = must_calloc(net->loop_count, sizeof(*net->loops));
	for (unsigned i = 0; i < net->loop_count; i++) {
		loop_init(&net->loops[i], net);
		net->watchdog.loops[i] = &net->loops[i].watched;
	}
	outgoing_queue_init(&net->outgoing, net->loops);
	return net;
}

void net_set_busy_poll(struct net *net, unsigned microseconds)
{
	net->busy_poll_us = microseconds;
}

void net_set_tls(struct net *net, struct tls_keys *keys)
{
	keyring_set(&net->keyring, keys);
}

struct rpc_sender *net_sender(struct net *net)
{
	return &net->outgoing.sender;
}

size_t net_buffered(const struct net *net)
{
	return net->quotas.all.bytes;
}

bool net_start(struct net *net)
{
	bool started = watchdog_start(&net->watchdog);

	while (started && net->loops_started < net->loop_count)
		started = pool_start_resident(net->pool,
					      &net->loops[net->loops_started++].watched.job);
	return started;
}

void net_stop(struct net *net)
{
	if (!net)
		return;
	event_active(net->loops[0].stop, 0, 0);
	while (net->loops_started)
		net->loops_started -= sem_wait(&net->loop_ended) == 0;
	watchdog_stop(&net->watchdog);
}

void net_stop_within(struct net *net, uint64_t ns)
{
	struct timespec until = wait_deadline(CLOCK_MONOTONIC, ns);

	event_active(net->loops[0].stop, 0, 0);
	while (net->loops_started && sem_clockwait(&net->loop_ended, CLOCK_MONOTONIC, &until) == 0)
		net->loops_started--;
}

void net_free(struct net *net)
{
	if (!net)
		return;
	listen_close(net->listeners, NULL);
	outgoing_queue_destroy(&net->outgoing);
	for (unsigned i = 0; i < net->loop_count; i++)
		loop_destroy(&net->loops[i]);
	keyring_set(&net->keyring, NULL);
	free(net->loops);
	free(net);
}
