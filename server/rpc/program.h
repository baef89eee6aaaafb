/* What a protocol gives the dispatcher: a table with one row for each procedure. */
#pragma once

#include "server/rpc/call.h"

enum rpc_outcome {
	RPC_DONE, /* the result is filled in */
	RPC_TRY_AGAIN, /* so is this one, which says that nothing happened: it is not cached */
	RPC_WOULD_BLOCK, /* only if call->nowait: run it again on a worker */
	RPC_REPLAY, /* only if call->replaying: the first reply may go */
	RPC_SYSTEM_ERROR, /* answer SYSTEM_ERR */
	RPC_SILENT, /* answer nothing, and remember nothing */
};

enum rpc_kind {
	RPC_MAY_BLOCK,
	RPC_QUICK, /* tried first on a loop */
	RPC_CHANGES_DATA, /* or locks: its reply is cached */
	RPC_CHANGES_NAMES, /* or attributes: its reply is cached, and saved across a restart */
};

/*
 * A handler gets its rpc_call and returns an rpc_outcome, unless its program's `run` has another
 * convention. The result starts as zeros.
 */
typedef unsigned rpc_handler(void *context, const void *args, void *result);

struct rpc_procedure {
	const char *name; /* NULL for a gap in the numbers */
	xdr_codec *decode;
	rpc_handler *handler;
	xdr_codec *encode;
	uint32_t args_size;
	uint32_t result_size;
	uint32_t reply_max; /* of the encoded result, without its payload */
	enum rpc_kind kind;

	/* NULL, or how much data or list the result may carry. */
	uint32_t (*payload)(const struct rpc_call *call);

	/* NULL, or what takes the encoded result, or its replay, in place of a reply. */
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
	.reply_max = \
		(size) + 0 * (int)sizeof((function)(NULL, (struct args *)0, (struct result *)0))

enum rpc_outcome rpc_null(struct rpc_call *call, const struct nothing *args,
			  struct nothing *result);

/* One that takes nothing, does nothing, and answers nothing but success. */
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

	/* NULL, or what runs around each handler but rpc_null(), and decides on each replay. */
	enum rpc_outcome (*run)(struct rpc_call *call);

	/* NULL, or a key: calls with the same one, unless that is 0, run in the order of coming. */
	uint64_t (*order)(const struct rpc_call *call);
};

/* A program with the state that it works on. */
struct rpc_offer {
	const struct rpc_program *program;
	void *state;
	struct meter *meters;
};

enum {
	RPC_OFFERS_MAX = 16
};

/* What one port serves. */
struct rpc_service {
	struct rpc_offer offers[RPC_OFFERS_MAX];
	size_t offer_count;
	struct drc *drc;
	_Atomic bool cache_all; /* read-only calls are entered too, while they run */
	uint32_t max_transfer;
};

void rpc_offer(struct rpc_service *service, const struct rpc_program *program, void *state);
void rpc_withdraw_offers(struct rpc_service *service);

static inline bool rpc_changes(const struct rpc_call *call)
{
	return call->procedure->kind >= RPC_CHANGES_DATA;
}

/* The most data that the call's transport carries in one READ or WRITE. */
uint32_t rpc_max_transfer(const struct rpc_call *call);

/* Memory of call->payload_size, `offset` bytes into the result, so that encoding copies nothing. */
void *rpc_payload(const struct rpc_call *call, uint32_t offset);

/*
 * Lets that memory's bytes come through call->bypass, whose length the handler then corrects. False
 * for a datagram, for a call in the cache, and when no pipe can be had.
 */
bool rpc_open_bypass(struct rpc_call *call, uint32_t offset);

/*
 * Saves the result as it stands, for a handler that has made its change and is about to wait for
 * the disk. If it then alters the result, it calls this again.
 */
void rpc_save_result(struct rpc_call *call);
