/* What a protocol gives the dispatcher: a table with one row for each procedure. */
#pragma once

#include <stdatomic.h>

#include "drc/drc.h"
#include "server/base/intent.h"
#include "server/rpc/flavor.h"

struct settings;

enum rpc_outcome {
	RPC_DONE, /* the result is filled in */
	RPC_TRY_AGAIN, /* the result says that nothing happened, and is not cached */
	RPC_WOULD_BLOCK, /* under `nowait`, or after rpc_defer_sync(): it resumes on a worker */
	RPC_REPLAY, /* only if call->replaying: the first reply may be sent */
	RPC_SYSTEM_ERROR, /* answer SYSTEM_ERR */
	RPC_SILENT, /* answer nothing, and remember nothing */
};

enum rpc_kind {
	RPC_MAY_BLOCK,
	RPC_QUICK, /* it is first tried with `nowait` */
	RPC_CHANGES_DATA, /* changes data or locks: its reply is cached, and survives a restart */
	RPC_CHANGES_NAMES, /* the same for names or attributes, whose reply is saved before the sync
			    */
};

/*
 * What the server must know of a call before it runs it. It starts from the procedure's row. The
 * row's `plan` and then the program's may change it, by the arguments. Neither may block.
 */
struct rpc_plan {
	enum rpc_kind kind;
	uint32_t result_max; /* of the encoded result, without its payload */
	uint32_t payload_size; /* how much data or list the result may carry */
	bool brief; /* it may block, but is not expected to */
	bool has_own_cache; /* its program recognises retries, so the cache is left out */
	bool needs_live_state; /* its reply would be wrong after a restart that loses that */
	uint64_t filesystem; /* 0, or the one that it works on, so that a hung one is isolated */
	uint64_t order; /* 0, or a key: calls with the same key run in the order of their arrival */
	uint64_t sync_key; /* 0, or names the file whose sync a stable WRITE may defer */
};

/*
 * A handler gets its rpc_call and returns an rpc_outcome, unless its program's `run` has another
 * convention. It works in one of two ways:
 *
 * - On structures. The arguments are decoded for it, and it fills in a result that starts as zeros.
 * - On XDR streams, if its row has no codecs. It decodes and encodes as it goes. After
 *   RPC_WOULD_BLOCK it gets both streams back at the positions where it left them.
 *
 * Either may keep its own state in call->progress until it resumes.
 */
typedef unsigned rpc_handler(void *context, const void *args, void *result);

struct rpc_procedure {
	const char *name; /* NULL for a gap in the numbers */
	xdr_codec *decode;
	rpc_handler *handler;
	xdr_codec *encode;
	uint32_t args_size;
	uint32_t result_size;
	uint32_t result_max;
	enum rpc_kind kind;

	/* Optional. Adjusts call->plan. Returning false gives GARBAGE_ARGS. */
	bool (*plan)(struct rpc_call *call);

	/* Optional. Receives the encoded result, also on a replay, and then no reply is sent. */
	void (*divert)(const struct rpc_call *call, struct span result);
};

/* The start of a row. The compiler checks that the handler takes these two types. */
#define RPC_PROCEDURE(text, args, function, result, size) \
	RPC_CODED_PROCEDURE(text, args, args, function, result, result, size)

/* The same where a type has several codecs. */
#define RPC_CODED_PROCEDURE(text, args, decoder, function, result, encoder, size) \
	.name = (text), .decode = (xdr_codec *)xdr_##decoder, \
	.handler = (rpc_handler *)(function), .encode = (xdr_codec *)xdr_##encoder, \
	.args_size = sizeof(struct args), .result_size = sizeof(struct result), \
	.result_max = \
		(size) + 0 * (int)sizeof((function)(NULL, (struct args *)0, (struct result *)0))

/* The same for a handler that works on XDR streams. */
#define RPC_STREAM_PROCEDURE(text, function, size) \
	.name = (text), .handler = (rpc_handler *)(function), \
	.result_max = (size) + 0 * (int)sizeof((function)(NULL, (XDR *)0, (XDR *)0))

enum rpc_outcome rpc_null(struct rpc_call *call, const struct nothing *args,
			  struct nothing *result);

/* A procedure that has no arguments and no result, and always succeeds. */
#define RPC_EMPTY_PROCEDURE(text) \
	{ \
		RPC_PROCEDURE(text, nothing, rpc_null, nothing, 0), RPC_QUICK \
	}
#define RPC_NULL_PROCEDURE RPC_EMPTY_PROCEDURE("null")

struct rpc_program {
	const char *name;
	uint32_t number;
	uint32_t version;
	const struct rpc_procedure *procedures;
	uint32_t procedure_count;

	/*
	 * Both may be NULL, and neither is used for rpc_null(). `run` calls the handler, or decides
	 * on a replay or a refusal. Without it, a call that is refused gets no answer.
	 */
	enum rpc_outcome (*run)(struct rpc_call *call);
	void (*plan)(struct rpc_call *call);

	bool needs_stream; /* it is not served over UDP */
};

/* A program with the state that it works on. */
struct rpc_offer {
	const struct rpc_program *program;
	void *state;
	struct meter *meters;
};

enum {
	RPC_OFFERS_MAX = 24,
	RPC_FLAVORS_MAX = 4,
};

/* What one port serves. */
struct rpc_service {
	struct rpc_offer offers[RPC_OFFERS_MAX];
	size_t offer_count;
	const struct rpc_flavor *flavors[RPC_FLAVORS_MAX]; /* beside the built-in ones */
	size_t flavor_count;
	struct drc *drc;
	struct store *store; /* NULL if no call is to be settled after a restart */
	_Atomic bool cache_all; /* read-only calls are entered too, while they run */
	uint32_t max_transfer;
	const struct settings *settings; /* only those that are not live may be read */

	/* May be NULL. It is told of each call that gets PROG_UNAVAIL or PROG_MISMATCH. */
	void (*on_missing_version)(const struct rpc_call *call);
};

void rpc_offer(struct rpc_service *service, const struct rpc_program *program, void *state);
void rpc_offer_flavor(struct rpc_service *service, const struct rpc_flavor *flavor);
void rpc_withdraw_offers(struct rpc_service *service);
