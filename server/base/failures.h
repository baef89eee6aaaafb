/*
 * The latest reasons for which clients have failed to use TLS or Kerberos, for `shardnfsctl why`.
 * A client can only say "access denied", so the cause is known nowhere else. Any thread may call
 * this.
 */
#pragma once

#include "server/base/address.h"

/* Remembers a cause. `certificate` is NULL, or names that each end in a newline. */
void failure_note(const struct address *client, const char *certificate, const char *cause);

/* Remembers one, and logs it after the client's address, with the limits of log_limited(). */
void failure_log(const struct address *client, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

struct failure {
	struct address client;
	uint64_t last; /* by clock_now() */
	char *certificate; /* may be empty */
	char *cause; /* may quote a client's bytes unescaped */
};

/* Visits those of the last hour, the newest first. `visit` must not use this file. */
void failures_each(void (*visit)(void *context, const struct failure *failure), void *context);
