/* The daemon's calls to a client of NFSv4: on a back channel, or in 4.0 to a port of its own. */
#pragma once

#include "tests/support/wire/machine.h"
#include "tests/support/wire/nfs4_results.h"

struct callback4 {
	struct callback rpc;
	uint32_t minor;
	struct slot slot; /* from 4.1 on */
	uint32_t operation; /* OP_CB_RECALL or OP_CB_NOTIFY_LOCK, or 0 for CB_NULL */
	struct handle file;
	struct stateid stateid; /* CB_RECALL */
	struct owner owner; /* CB_NOTIFY_LOCK */
	struct callback4 *next;
};

/* All zero is empty, and does not listen. */
struct inbox {
	struct callback4 *unread;
	uint32_t seqid; /* of the last callback that its one slot has accepted */
	bool listens;
	int listener;
	int accepted; /* or -1 */
};

/* Listens at an IPv4 address, and returns the universal address. */
const char *inbox_listen(struct inbox *inbox, const char *address);

/* Waits until the next message on the connection is no callback, and keeps those before it. */
void inbox_collect(struct inbox *inbox, const struct client *connection);

/*
 * These two look at what was kept, and then at the port if it listens, or else at the connection,
 * on which no reply may be outstanding.
 */
bool inbox_has_callback(struct inbox *inbox, const struct client *connection);
struct callback4 inbox_await(struct inbox *inbox, const struct client *connection);

/* Answers with `status`, or returns false after it has refused a seqid that is not the next. */
bool inbox_answer(struct inbox *inbox, const struct callback4 *callback, uint32_t status);
