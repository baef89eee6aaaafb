#include "tests/fuzz/sender.h"

#include <pthread.h>
#include <stdalign.h>
#include <string.h>

#include "tests/fuzz/target.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ending {
	typeof(((struct rpc_outgoing *)0)->ended) ended;
	void *context;
	uint64_t ticket;
} waiting[64];
static size_t count;

static void take_call(struct rpc_sender *sender, const struct rpc_outgoing *call)
{
	alignas(uint32_t) char encoded[RPC_OUTGOING_MAX];
	XDR xdr;

	(void)sender;
	xdrmem_create(&xdr, encoded, sizeof(encoded), XDR_ENCODE);
	ensure(call->encode(&xdr, (void *)call->args));
	pthread_mutex_lock(&lock);
	if (call->ended && count < COUNT_OF(waiting))
		waiting[count++] = (struct ending){ call->ended, call->context, call->ticket };
	pthread_mutex_unlock(&lock);
}

struct rpc_sender stub_sender = { take_call };

bool sender_end_call(enum rpc_delivery delivery, struct span result)
{
	struct ending call = { 0 };

	pthread_mutex_lock(&lock);
	if (count) {
		call = waiting[0];
		memmove(waiting, waiting + 1, --count * sizeof(*waiting));
	}
	pthread_mutex_unlock(&lock);
	if (call.ended)
		call.ended(call.context, call.ticket, delivery, result);
	return call.ended != NULL;
}

void sender_forget(void)
{
	pthread_mutex_lock(&lock);
	count = 0;
	pthread_mutex_unlock(&lock);
}
