/* The fixture of the lock tests: the box tests' fixture, plus one file and three clients. */
#pragma once

#include <fcntl.h>

#include "tests/support/box/box.h"
#include "tests/support/wire/nlm.h"

#define ANN "127.0.0.2"
#define BEN "127.0.0.3"
#define CAT "127.0.0.4"

/* An exports entry that gives all loopback addresses full access. */
#define TO_ALL " 127.0.0.0/8(rw,no_root_squash,insecure) fd00::/64(rw,no_root_squash,insecure)\n"

/* They listen, and are connected by TCP. */
extern struct machine *ann, *ben, *cat;

/* What the calls below are about. It starts as SRV/file, which everyone may write to. */
extern struct handle file;

/* NULL `exports` are SRV TO_ALL, and NULL `flags` make the grace period as short as can be. */
void serve_locks(const char *exports, const char *const *flags);

/* No test lasts this long. */
#define LONG_GRACE "600"

/* Starts the stopped daemon, and reconnects the three clients. */
void start_with(const char *grace_seconds);
void start_with_flags(const char *const *flags);

/* Stops or kills the daemon, takes its live state away, and calls start_with(). */
void restart(bool by_kill, const char *grace_seconds);

/* Uses up its inodes. Returns the number of directories that this took, for make_room(). */
int fill_state_directory(void);
void make_room(int ballast);

/* Makes a call with the fields of a struct lock, like LOCK(ann, 0, 10, .shared = true). */
#define NLM(procedure, machine, ...) \
	nlm_call(machine, procedure, file, (struct lock){ .offset = __VA_ARGS__ })
#define TEST(...) NLM(NLM4_TEST, __VA_ARGS__)
#define LOCK(...) NLM(NLM4_LOCK, __VA_ARGS__)
#define CANCEL(...) NLM(NLM4_CANCEL, __VA_ARGS__)
#define UNLOCK(...) NLM(NLM4_UNLOCK, __VA_ARGS__)

/* Asks, asserts the status, and gives the answer, like asks(GRANTED, LOCK, ann, 0, 10). */
#define asks(status, procedure, machine, ...) \
	answered(status, machine, NLM(NLM4_##procedure, machine, __VA_ARGS__))
#define answered(status, machine, call) expect_answer(NLM4_##status, machine, call, __LINE__)
struct answer expect_answer(uint32_t status, struct machine *machine, struct call call, int line);

/* Has the machine wait for a lock, and gives the call. */
#define waits(machine, ...) \
	expect_blocked(machine, LOCK(machine, __VA_ARGS__, .wait = true), __LINE__)
struct call expect_blocked(struct machine *machine, struct call call, int line);

/* Awaits the callback for `lock`, and answers it. */
void take_grant(struct machine *machine, struct call lock, uint32_t status);

/* Sends SM_NOTIFY or FREE_ALL. */
void announce(const struct machine *sender, uint32_t program, const char *name, uint32_t state);

/* fcntl() on SRV/file by the test's own process. False if another's lock is in the way. */
bool lock_locally(short type, off_t offset, off_t length);

/* Shows others' locks on the first 12 bytes as this process sees them, like "..rrww......". */
const char *local_view(void);

const char *locks_listed(void);
int64_t lock_statistic(const char *name);

/* Each file's tests. */
void add_range_tests(TCase *tests);
void add_waiting_tests(TCase *tests);
void add_share_tests(TCase *tests);
void add_access_tests(TCase *tests);
void add_limit_tests(TCase *tests);
void add_notice_tests(TCase *tests);
void add_grace_tests(TCase *tests);
void add_grace_file_tests(TCase *tests);
void add_stall_tests(TCase *tests);
