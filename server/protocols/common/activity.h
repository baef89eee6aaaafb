/*
 * When each client has last called each export with NFSv2 or v3, which have no other sign of life.
 * It is only for people to read. Past 4,096 rows, the one that has been idle longest gives way.
 */
#pragma once

#include "server/base/address.h"

struct activity {
	struct address client;
	const char *export_path; /* it must outlast the table's use */
	uint32_t version;
	uint64_t last_call; /* by clock_now() */
};

/* Takes no lock, unless the row is new. */
void activity_note(const struct activity *activity);

/* Forgets the client's use of the export that contains `path`, or of all if that is NULL. */
void activity_forget(const struct address *client, const char *path);

/* Returns the rows, in no order, and then one of zeros. The caller frees them. */
struct activity *activity_list(void);
