/* One socket to one program of one client, and the calls that are on their way through it. */
#pragma once

#include "server/net/internal.h"
#include "server/net/outgoing_call.h"
#include "server/rpc/outgoing.h"
#include "server/rpc/record.h"

/* Only the thread that runs its loop may use it. */
struct channel {
	LIST_ENTRY(channel) neighbours;
	struct loop *loop;
	struct rpc_outgoing route; /* the addresses, program and transport, from its first call */
	struct outgoing_call *lookup; /* the portmapper query, or NULL once it is answered */
	struct job_list calls;
	unsigned call_count;
	uint64_t last_use;

	int fd;
	bool connected;
	struct event *readable;
	struct event *writable;
	struct event *tick;
	struct evbuffer *output;
	struct record_reader reader;
};

/* The channel adds itself to the loop's list, and frees itself when it fails or has been idle. */
void channel_open(struct loop *loop, struct outgoing_call *first);
bool channel_serves(const struct channel *channel, const struct rpc_outgoing *request);
void channel_add(struct channel *channel, struct outgoing_call *call);

/* Frees the channel and its calls, without running their `ended` callbacks. */
void channel_free(struct channel *channel);
