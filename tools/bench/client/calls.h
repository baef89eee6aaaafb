/* The built-in client's synchronous calls, before and after a run. */
#pragma once

#include "tools/bench/client/builtin.h"

enum {
	MOUNT_SECONDS = 10
};

/* Ends the program with what errno says. */
void calls_fail_to_reach(const struct rpc_socket *sock) __attribute__((noreturn));

struct rpc_socket calls_connect(const struct client *client, struct address address);

/* Leaves the status to the caller. Returns NULL, or why the call was rejected. */
const char *calls_try(struct builtin *self, struct connection *connection, struct request request,
		      struct response *response);

/* Ends the program if the call fails. */
void calls_make(struct builtin *self, struct connection *connection, struct request request,
		struct response *response);
