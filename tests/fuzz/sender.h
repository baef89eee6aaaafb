/* Takes the server's calls to its clients, so that none leaves the process. */
#pragma once

#include "server/rpc/outgoing.h"

extern struct rpc_sender stub_sender;

/* Ends the oldest call that waits for its end. False if there is none. */
bool sender_end_call(enum rpc_delivery delivery, struct span result);
void sender_forget(void);
