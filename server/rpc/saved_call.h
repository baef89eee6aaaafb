/* What an intent keeps of a call, beside its arguments. docs/formats.md fixes the layout. */
#pragma once

#include <assert.h>

#include "server/rpc/call.h"

struct saved_call {
	struct drc_key key; /* all zeros if the cache was not asked */
	struct address peer;
	struct address local;
	uint32_t xid;
	uint32_t program;
	uint32_t version;
	uint32_t procedure;
	uint32_t flavor;
	uint8_t protection;
	uint8_t is_stream;
	uint8_t is_cached;
	uint8_t group_count;
	uint32_t uid;
	uint32_t gid;
	uint32_t groups[RPC_GROUPS_MAX]; /* only as many as there are */
};

static_assert(sizeof(struct saved_call) == 184, "the format is fixed");

/*
 * A call under Kerberos or with a certificate goes on after its last group: with the digest of its
 * principal, and the certificate's names with a NUL.
 */
struct saved_caller {
	alignas(uint64_t)
		uint8_t bytes[sizeof(struct saved_call) + sizeof(uint64_t) + RPC_CERTIFICATE_MAX];
};

/* accept.c. Does what rpc_accept() does once it has the header and the caller. */
bool rpc_accept_arguments(struct rpc_call *call, uint32_t flavor, struct span args);

/* dispatch.c */
struct drc_key rpc_key_of(const struct rpc_call *call);
void rpc_identify(struct rpc_call *call, struct drc_key key);
