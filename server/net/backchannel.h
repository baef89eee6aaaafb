/* Calls to a client over a connection that the client has opened. Any thread may make them. */
#pragma once

#include "server/net/outbox.h"
#include "server/net/pool.h"

enum {
	BACKCHANNEL_CALLS_MAX = 64, /* limits unanswered and unsent calls; more are undelivered */
	BACKCHANNEL_TIMEOUT_SECONDS = 5,
};

struct backchannel {
	struct outbox *outbox;
	struct pool *pool;
	_Atomic bool used;
	_Atomic unsigned unsent;

	pthread_mutex_t lock; /* guards all below; it is taken before the outbox's */
	bool closed;
	struct job_list calls; /* that await a reply, the oldest first */
	unsigned call_count;
};

void backchannel_init(struct backchannel *backchannel, struct outbox *outbox, struct pool *pool);
void backchannel_send(struct backchannel *backchannel, const struct rpc_outgoing *request);

/* False if the record is not a reply, or no call was ever made here. A late reply is dropped. */
bool backchannel_take_reply(struct backchannel *backchannel, void *record, size_t length);

/* Ends the calls that are overdue as RPC_UNANSWERED. */
void backchannel_expire(struct backchannel *backchannel, uint64_t now);

/* Ends all pending calls, and makes later ones fail. The outbox is not touched after this. */
void backchannel_close(struct backchannel *backchannel);

/* Undoes that, after a TLS handshake. */
void backchannel_reopen(struct backchannel *backchannel);
