/*
 * One call, from its record to its reply. It belongs to one thread at a time. The network takes it
 * through these steps:
 *
 *	rpc_accept	checks the header, decodes the arguments and makes the plan
 *	rpc_enter	asks the duplicate-request cache, and may put the call off
 *	rpc_run		runs the handler: with `nowait` first, and again if that was not enough
 */
#pragma once

#include <stdalign.h>

#include "server/base/address.h"
#include "server/base/tracing.h"
#include "server/base/traffic.h"
#include "server/rpc/program.h"
#include "server/rpc/splice.h"
#include "server/rpc/transport.h"

enum {
	RPC_ARGS_MAX = 256,
	RPC_RESULT_MAX = 512,
	RPC_DATAGRAM_TRANSFER = 32 * 1024,
};

/* Calls that wait for one file's sync can do so without a thread each. */
enum rpc_deferral {
	RPC_MAY_NOT_DEFER,
	RPC_MAY_DEFER,
	RPC_HAS_DEFERRED,
};

struct rpc_call {
	/* Set by the network, with the rest zero. */
	const struct rpc_service *service;
	struct address peer;
	struct address local;
	struct rpc_transport *transport;
	struct traffic_row *client_traffic;

	/*
	 * May be NULL. A handler that may wait calls this before it touches another filesystem than
	 * its plan names. After false, it must answer "try later" instead.
	 */
	bool (*move)(struct rpc_call *call, uint64_t filesystem);
	bool refused; /* its filesystem hangs and can take no more calls: answer "try later" */
	enum rpc_deferral deferral; /* may be set to RPC_MAY_DEFER if the plan has a `sync_key` */

	/* For plans and handlers to read. */
	struct call_header header;
	const struct rpc_flavor *flavor;
	struct authsys caller; /* zeros for AUTH_NONE; no groups under Kerberos */
	uint64_t principal; /* the digest of its name under Kerberos, or else 0 */
	const struct rpc_offer *offer;
	const struct rpc_procedure *procedure;
	struct rpc_plan plan;
	struct span encoded_args;
	alignas(uint64_t) uint8_t args[RPC_ARGS_MAX]; /* decoded, and pointing into the record */
	void *input; /* while the handler runs, its two parameters: structures or streams */
	void *result;
	struct intent *intent; /* while a change runs, unless no retry would be recognised */
	bool nowait;
	bool replaying; /* `reply` holds the first call's reply */

	/* For handlers to set. */
	bool failed; /* the result is an error */
	bool hangs_up; /* close the connection, as this client repeats a call only on a new one */
	struct traffic_row *export_traffic;
	struct traced_call *traced; /* to fill in, unless it is NULL since nobody watches */
	void *progress; /* kept across RPC_WOULD_BLOCK; the resumed handler must free it */

	/* There is room for a record mark before the reply. If its length is 0, none is sent. */
	uint8_t *reply;
	uint32_t reply_length;
	uint32_t reply_capacity;
	struct rpc_splice splice; /* only on a stream */

	/* For the flavor. */
	struct span signed_header; /* from the xid to the end of the credential */
	void *flavor_state;
	uint32_t flavor_sequence;
	uint64_t not_before; /* 0, or when a replay or a read-only call may run, by clock_now() */
	enum auth_stat denial_unless_retry; /* if set, only a reply in the cache is given */
	bool is_for_flavor; /* the flavor has set the procedure */

	/* These are private to the dispatcher. */
	uint32_t args_position;
	uint32_t result_position;
	struct drc_call cached;
	struct kept_intent *kept_intent; /* for a call that may defer its sync */
	bool identified;
	bool has_entered;

	bool saved;
	uint32_t length;
	uint64_t arrived;
	uint64_t started;
};

/*
 * For the network
 */

enum rpc_step {
	RPC_STEP_SEND,
	RPC_STEP_ENTER,
	RPC_STEP_ENTER_LATER, /* the cache cannot take it for a moment, or its flavor delays it */
	RPC_STEP_RUN,
	RPC_STEP_JOINED, /* it is a retry of a running call, which now owns it: do not touch it */
	RPC_STEP_UNREADABLE, /* not a call at all */
};

/* The record is aligned, and outlasts the call. Gives SEND, ENTER or UNREADABLE. */
enum rpc_step rpc_accept(struct rpc_call *call, void *record, size_t length);

/*
 * In place of rpc_accept(), for a call that the last daemon left unfinished. It sets the addresses,
 * and the transport's protection. False if the call is no longer served. The intent must outlast
 * it.
 */
bool rpc_accept_unfinished(struct rpc_call *call, struct intent *intent);

/* Whether such a call came over TCP, which decides the transport that the network gives it. */
bool rpc_unfinished_is_stream(const struct intent *intent);

/* This is a separate step, so that the network can first reserve reply_capacity bytes of quota. */
void rpc_allocate_reply(struct rpc_call *call);

/* Never blocks. Gives RUN, ENTER_LATER or JOINED, or SEND with an empty reply. */
enum rpc_step rpc_enter(struct rpc_call *call);

/*
 * True if the reply is ready, which without `nowait` it is unless the call has deferred its sync.
 * Then each retry that had joined this call is passed to `resume`, to be run in its turn.
 */
bool rpc_run(struct rpc_call *call, bool nowait, void (*resume)(struct rpc_call *joined));

static inline bool rpc_may_try_nowait(const struct rpc_call *call)
{
	return call->plan.kind == RPC_QUICK || call->replaying;
}

/* Whether TLS starts after the reply to a call for which rpc_accept() gave ENTER. */
static inline bool rpc_starts_tls(const struct rpc_call *call)
{
	return call->flavor->number == RPC_AUTH_TLS;
}

/* Tells the cache that the reply will end at byte `position` of the TCP stream. */
void rpc_sending(const struct rpc_call *call, uint64_t position);
void rpc_release(struct rpc_call *call);

/*
 * For plans and handlers
 */

static inline bool rpc_is_stream(const struct rpc_call *call)
{
	return call->transport->link != NULL;
}

static inline bool rpc_changes(const struct rpc_call *call)
{
	return call->plan.kind >= RPC_CHANGES_DATA;
}

/* The most data that the call's transport carries in one READ or WRITE. */
uint32_t rpc_max_transfer(const struct rpc_call *call);

/* Memory for the payload, `offset` bytes into the result, so that encoding it copies nothing. */
void *rpc_payload(const struct rpc_call *call, uint32_t offset);

/*
 * Opens call->splice as a pipe to carry the payload instead. The handler then sets its length to
 * what it wrote. Returns false if the reply is needed in memory, or if no pipe is available.
 */
bool rpc_splice_payload(struct rpc_call *call, uint32_t offset);

/*
 * Saves the result as it stands, for a handler that has made its change and is about to wait for
 * the disk. If it then alters the result, it calls this again.
 */
void rpc_save_result(struct rpc_call *call);

/*
 * For a handler that has made its change, and has only to sync it. After true it must return
 * RPC_WOULD_BLOCK. It is resumed without `move`, and is not refused.
 */
static inline bool rpc_defer_sync(struct rpc_call *call)
{
	if (call->deferral != RPC_MAY_DEFER)
		return false;
	call->deferral = RPC_HAS_DEFERRED;
	call->move = NULL;
	return true;
}
