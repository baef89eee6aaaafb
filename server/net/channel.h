/* One socket to one program of one client, and the calls that are on their way through it. */
#pragma once

#include "server/net/internal.h"
#include "server/rpc/outgoing.h"
#include "server/rpc/record.h"

/* A call, encoded after the room for a record mark. */
struct errand {
	struct job job; /* also its place in a list */
	struct pool *pool;
	struct rpc_outgoing call; /* without its arguments */
	uint32_t xid;
	bool sent;
	uint64_t deadline;
	enum rpc_delivery delivery;
	void *result;
	uint32_t result_length;
	uint32_t length;
	alignas(uint32_t) uint8_t record[];
};

/* NULL if the arguments do not fit. */
struct errand *errand_new(struct pool *pool, const struct rpc_outgoing *call);
void errand_end(struct errand *errand, enum rpc_delivery delivery);
void errands_free(struct job_list *list);

/* All of a channel's life passes on one loop. */
struct channel {
	LIST_ENTRY(channel) neighbours;
	struct loop *loop;
	struct rpc_outgoing route; /* that of its first call */
	struct errand *lookup; /* until the client's portmapper has told the port */
	struct job_list errands;
	unsigned errand_count;
	uint64_t last_use;

	int fd;
	bool connected;
	struct event *readable;
	struct event *writable;
	struct event *tick;
	struct evbuffer *output;
	struct record_reader reader;
};

/* It adds itself to the loop's channels, and goes when it has failed or been idle. */
void channel_open(struct loop *loop, struct errand *first);
bool channel_serves(const struct channel *channel, const struct rpc_outgoing *call);
void channel_add(struct channel *channel, struct errand *errand);

/* Without telling anyone how its calls ended. */
void channel_free(struct channel *channel);
