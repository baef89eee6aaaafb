/* One client's connection and its counterpart to the daemon, as two streams of RPC records. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MARK_SIZE = 4,
	RECORD_MAX = 64 * 1024, /* with its mark; the workloads move no data */
	HELD_MAX = 16,
};

struct record {
	size_t length;
	uint8_t bytes[RECORD_MAX];
};

struct side {
	int socket;
	struct record partial;
};

struct held_call {
	struct record *record; /* NULL if this place is free */
	uint64_t due;
};

struct relay {
	struct side client;
	struct side server;
	bool has_answered;
	bool awaits_reply; /* to its latest call */
	uint32_t latest_xid;
	struct held_call held[HELD_MAX];

	/* What is to become of the next reply to one call. */
	enum {
		PASS_REPLY,
		DROP_REPLY,
		DROP_REPLY_AND_RESET
	} plan;
	uint32_t planned_xid;
};

/* Connects to the daemon on loopback, from a new port. */
struct relay *relay_open(int client, uint16_t server_port);

/* Always resets: after an orderly close, the daemon would think a dropped reply was delivered. */
void relay_reset(struct relay *relay);

/* Reads on, and sets `*whole` if that completes a record. False once the stream has ended. */
bool side_read(struct side *side, struct record **whole);

/* An error shows at the next read. */
void side_write(const struct side *side, const struct record *record);

/* The word at `offset` of the message, or 0 past its end. */
uint32_t record_word(const struct record *record, size_t offset);

/* Keeps a copy for the daemon until `due`. False if too many are held. */
bool relay_hold(struct relay *relay, const struct record *call, uint64_t due);

/* Sends those that are due, and says whether any are left. */
bool relay_release(struct relay *relay, uint64_t now);
