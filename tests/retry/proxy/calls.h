/* What the proxy understands of a call. */
#pragma once

#include "tests/retry/proxy/relay.h"

enum {
	AT_XID = 0
};

/*
 * Returns 0 unless the call changes something. Otherwise it is a number that its retransmissions
 * share, and no other call.
 */
uint64_t change_made_by(const struct record *call);
