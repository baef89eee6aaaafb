/* Building a call's reply, for accept.c and dispatch.c. */
#pragma once

#include "server/rpc/call.h"

/* Encodes the header, and the handler's result if that is SUCCESS. False if it does not fit. */
bool rpc_reply_encode(struct rpc_call *call, struct reply_header *header);

/* The last step for an accepted call: lets its flavor sign or encrypt the reply. */
void rpc_reply_wrap(struct rpc_call *call);

/* Whether the program's own `plan` and `run` apply to the call. */
static inline bool rpc_is_for_program(const struct rpc_call *call)
{
	return !call->is_for_flavor && call->procedure->handler != (rpc_handler *)rpc_null;
}
