#include "server/rpc/transport.h"

#include <stdlib.h>

#include "server/base/memory.h"
#include "server/rpc/flavor.h"

void rpc_transport_init(struct rpc_transport *transport)
{
	transport->references = 1;
	pthread_mutex_init(&transport->lock, NULL);
}

void rpc_transport_set_certificate(struct rpc_transport *transport, const char *names)
{
	transport->certificate = must_strdup(names);
	transport->certificate_digest = rpc_digest_of_name(names);
}

void rpc_transport_hold(struct rpc_transport *transport)
{
	transport->references++;
}

void rpc_transport_release(struct rpc_transport *transport)
{
	if (--transport->references)
		return;
	pthread_mutex_destroy(&transport->lock);
	free(transport->certificate);
	transport->free(transport);
}

/* Once it is closed nobody else touches the list, so the hooks run without the lock. */
void rpc_transport_close(struct rpc_transport *transport)
{
	pthread_mutex_lock(&transport->lock);
	transport->closed = true;
	pthread_mutex_unlock(&transport->lock);
	for (struct rpc_close_hook *hook = LIST_FIRST(&transport->hooks), *next; hook;
	     hook = next) {
		next = LIST_NEXT(hook, neighbours);
		hook->closed(hook);
	}
	rpc_transport_release(transport);
}

bool rpc_transport_add_hook(struct rpc_transport *transport, struct rpc_close_hook *hook)
{
	pthread_mutex_lock(&transport->lock);

	bool open = !transport->closed;

	if (open)
		LIST_INSERT_HEAD(&transport->hooks, hook, neighbours);
	pthread_mutex_unlock(&transport->lock);
	return open;
}

bool rpc_transport_remove_hook(struct rpc_transport *transport, struct rpc_close_hook *hook)
{
	pthread_mutex_lock(&transport->lock);

	bool open = !transport->closed;

	if (open)
		LIST_REMOVE(hook, neighbours);
	pthread_mutex_unlock(&transport->lock);
	return open;
}
