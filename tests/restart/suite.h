/* The fixture of the restart tests: clients that connect again by themselves after each restart. */
#pragma once

#include "tests/restart/rivals.h"
#include "tests/support/state/delegated.h"

/* Settings with which a grace period, if there were one, would outlast the test. */
#define LONG_TIMES "lease-seconds = " LONG_LEASE "\ngrace-seconds = " LONG_LEASE "\n"

enum way {
	BY_KILL,
	BY_STOP,
	BY_COMMAND,
	WAYS_WITH_A_GAP = BY_COMMAND,
	SINGLE_WAYS,
	BY_ALL_IN_A_ROW = SINGLE_WAYS, /* with no call from any client between them */
	WAYS,
};

/* A loop up to WAYS meets each way and each minor version, and one up to this each pair. */
#define EACH_WAY_AND_MINOR (WAYS * MINORS)
#define WAY ((enum way)(_i % WAYS))
#define MINOR ((uint32_t)_i % MINORS)
#define SESSION_MINOR (1 + (uint32_t)(_i + _i / WAYS) % 2)

/* These go into the settings file, which a restart in place reads too. */
void write_settings(const char *text);

/* Exports SRV, with `file` in it, to all loopback addresses. */
void serve_with(const char *settings);

/* From now on, come_up() and restart() connect it again. */
void follow(struct client *connection);

/* Clients that are followed. A caller has a back channel, and a host speaks NLM and listens. */
struct client4 *member(const char *address, uint32_t minor);
struct client4 *caller(const char *address, uint32_t minor);
struct machine *host(const char *name, const char *address);

/* The two halves of a restart that has a gap. */
void go_down(enum way way);
void come_up(void);

void restart(enum way way);
void reconnect_all(void);

/* Kills the daemon, and starts it as after a reboot, which brings a grace period. */
void reboot_daemon(void);

/* Asserts that new clients of version 4 and of NLM get at once what any grace period delays. */
void expect_no_grace(void);

/* Binds the connection of a session for callbacks. A client of 4.0 needs nothing. */
void bind_back_channel(struct client4 *self);

/* Creates a file in `root`, and takes a write lock on all of it. */
struct locker *lock_new_file(struct client4 *self, const char *name);

/* An NLM call on `file`, with the fields of a struct lock. */
#define NLM(procedure, machine, ...) \
	nlm_call(machine, NLM4_##procedure, file, (struct lock){ .offset = __VA_ARGS__ })

/* Answers the SM_NOTIFY for each of the server's two names, and returns the state number. */
uint32_t take_notice(struct machine *machine);

/* A number from the "recovery" part of the statistics. */
int64_t recovery(const char *name);

/* Each file's tests. */
void add_session_tests(TCase *tests);
void add_holding_tests(TCase *tests);
void add_nlm_tests(TCase *tests);
void add_callback_tests(TCase *tests);
void add_lease_tests(TCase *tests);
void add_loss_tests(TCase *tests);
void add_volume_tests(TCase *tests);
void add_model_tests(TCase *tests);
void add_in_place_tests(TCase *tests);
void add_refusal_tests(TCase *tests);
void add_store_tests(TCase *tests);
