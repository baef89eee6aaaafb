/* One socket to one program of one client, and the calls that are on their way through it. */
#pragma once

#include "server/net/internal.h"
#include "server/net/outgoing_call.h"
#include "server/rpc/outgoing.h"
#include "server/rpc/record.h"

/* It belongs to one loop. */
struct channel {
	LIST_ENTRY(channel) neighbours;
	struct loop *loop;
	struct rpc_outgoing route; /* that of its first call */
	struct outgoing_call *lookup; /* until the client's portmapper has told the port */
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

/* It adds itself to the loop's channels, and goes when it has failed or been idle. */
void channel_open(struct loop *loop, struct outgoing_call *first);
bool channel_serves(const struct channel *channel, const struct rpc_outgoing *request);
void channel_add(struct channel *channel, struct outgoing_call *call);

/* Without telling anyone how its calls ended. */
void channel_free(struct channel *channel);
