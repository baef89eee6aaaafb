#include "server/protocols/nfs4/plan.h"

#include <assert.h>
#include <string.h>

#include "server/protocols/nfs4/attributes.h"

enum {
	HEADER_SIZE = 3 * XDR_UNIT, /* the status, the tag's length and the number of results */
	RESULT_START = 2 * XDR_UNIT,
	FAILURE_SIZE = RESULT_START + XDR_UNIT, /* SETATTR has an empty bitmap even then */
};

static_assert(sizeof(struct compound_plan) <= RPC_ARGS_MAX, "");

struct totals {
	struct compound_plan plan;
	bool is_quick;
	bool only_writes; /* one file, and reads its attributes */
	uint32_t results;
	uint64_t payload;
};

/*
 * A client tells afresh how many slots it is using when it sends a call again. We make no use of
 * that, and the duplicate-request cache must not take the call for another.
 */
static void clear_highest_slot(const struct rpc_call *rpc, uint32_t end_of_sequence)
{
	memset((uint8_t *)rpc->encoded_args.data + end_of_sequence - (size_t)2 * XDR_UNIT, 0,
	       XDR_UNIT);
}

/* One worker finishes many deferred WRITEs, so what follows each must need no disk and no name. */
static bool goes_with_write(const struct decoded_operation *operation, unsigned flags,
			    const struct totals *totals)
{
	const struct bitmap4 *wanted = (const void *)operation->args;

	switch (operation->number) {
	case OP_PUTFH:
		return !totals->plan.first_handle.length;
	case OP_WRITE:
		return !(totals->plan.flags & CHANGES);
	case OP_GETATTR:
		return flags & QUICK && !bitmap4_has(wanted, FATTR4_OWNER) &&
		       !bitmap4_has(wanted, FATTR4_OWNER_GROUP);
	default:
		return operation->number == OP_SEQUENCE;
	}
}

static void add(const struct rpc_call *rpc, const struct decoded_operation *operation,
		struct totals *totals)
{
	const struct operation *row = operation->row;
	struct operation_plan plan = { row->flags, 0 };

	if (row->plan)
		row->plan(operation->args, &plan);
	if (operation->number == OP_READ || operation->number == OP_READ_PLUS)
		plan.payload = at_most(plan.payload, rpc_max_transfer(rpc));
	totals->only_writes &= goes_with_write(operation, plan.flags, totals);
	if (operation->number == OP_PUTFH && !totals->plan.first_handle.length)
		totals->plan.first_handle = *(const struct span *)operation->args;
	totals->plan.flags |= plan.flags;
	totals->is_quick &= (plan.flags & QUICK) != 0;
	totals->results += RESULT_START + row->result_max;
	if (operation->number == OP_GETATTR)
		totals->results += nfs4_names_size(rpc);
	totals->payload += ((uint64_t)plan.payload + XDR_UNIT - 1) / XDR_UNIT * XDR_UNIT;
}

static bool add_up(const struct rpc_call *rpc, XDR *xdr, const struct compound4args *header,
		   struct totals *totals)
{
	struct decoded_operation operation;

	for (uint32_t i = 0; i < header->count && i < OPERATIONS_MAX; i++) {
		if (!nfs4_decode_operation(xdr, header->minorversion, &operation))
			return false;
		if (operation.status)
			break;
		if (operation.number == OP_SEQUENCE)
			clear_highest_slot(rpc, xdr_getpos(xdr));
		add(rpc, &operation, totals);
	}
	return true;
}

static enum rpc_kind kind_of(const struct totals *totals)
{
	unsigned flags = totals->plan.flags;

	if (flags & CHANGES_NAMES && !(flags & CHANGES_STATE))
		return RPC_CHANGES_NAMES;
	if (flags & CHANGES)
		return RPC_CHANGES_DATA;
	return totals->is_quick ? RPC_QUICK : RPC_MAY_BLOCK;
}

bool nfs4_plan(struct rpc_call *rpc)
{
	const struct nfs4_server *server = rpc->offer->state;
	struct totals totals = { .is_quick = true, .only_writes = true };
	struct compound4args header;
	XDR xdr;

	xdrmem_create(&xdr, (char *)rpc->encoded_args.data, rpc->encoded_args.length, XDR_DECODE);
	if (!xdr_compound4args(&xdr, &header) ||
	    (serves_minor_version(server, header.minorversion) &&
	     !add_up(rpc, &xdr, &header, &totals)))
		return false;
	memcpy(rpc->args, &totals.plan, sizeof(totals.plan));

	struct handle_hint hint =
		totals.plan.first_handle.length
			? ops_hint(server->config.ops, span_bytes(totals.plan.first_handle))
			: (struct handle_hint){ 0 };
	unsigned flags = totals.plan.flags;

	/* Slots are lost with the live state, so changes of names are in the cache as well. */
	rpc->plan = (struct rpc_plan){
		.kind = kind_of(&totals),
		.result_max =
			HEADER_SIZE + xdr_padded(header.tag.length) + totals.results + FAILURE_SIZE,
		.payload_size =
			at_most(totals.payload, xdr_padded(rpc_max_transfer(rpc)) + ACL4_SIZE),
		.brief = flags & CHANGES && !(flags & SLOW) && hint.local &&
			 (hint.async || !(flags & SYNCS)),
		.has_own_cache = header.minorversion && kind_of(&totals) != RPC_CHANGES_NAMES,
		.needs_live_state = flags & CHANGES_STATE,
		.filesystem = hint.filesystem,
		.sync_key = totals.only_writes && flags & SYNCS
				    ? nfs_sync_key(span_bytes(totals.plan.first_handle), hint)
				    : 0,
	};
	return true;
}
