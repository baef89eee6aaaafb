/* Helpers for tests of retransmitted calls, on top of the wire tests' fixture. */
#pragma once

#include "tests/support/wire/wire.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

/* serve(), on a tmpfs: nothing here depends on a disk. */
void serve_from_memory(const char *const *flags);

/* A number from the "drc" part of the statistics. */
int64_t drc(const char *name);

const char *journal_path(void);

/* From a port that no earlier client of this test has had. Neither port is privileged. */
struct client new_tcp_client(void);
struct client new_udp_client(void);

/* Returns once the daemon has closed its end too. */
void close_in_good_order(struct client *closing);

/* From now on its kernel drops whatever arrives, and so acknowledges nothing. */
void drop_all_input(const struct client *deaf);

/* A MKDIR that has succeeded, and would fail if it ran again. */
struct change_made {
	struct call call;
	struct reply reply;
};

struct call new_mkdir(void);

/* Returns once the daemon has the acknowledgement of the reply. */
struct change_made make_change(const struct client *asker);

/* These send the call again. */
bool is_replayed(const struct client *asker, struct change_made change);
bool runs_again(const struct client *asker, struct change_made change);

/* Sends them all at once, and asserts that each gets `status`. `replies` may be NULL. */
void ask_together(const struct client *asker, const struct call *calls, int count, uint32_t status,
		  struct reply *replies);

/* Makes about `count` non-idempotent calls, which leave the directory as it was. */
void flood(const struct client *flooder, int count);
