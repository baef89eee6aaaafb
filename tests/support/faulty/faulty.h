/*
 * Faults on demand, for a wire test:
 *
 *	faulty_use(&server);
 *	serve(NULL);
 *	struct fault *stall = FAULTY_ARM(write, FAULTY_HANG, .times = 1);
 *	rpc_send(&client, nfs3_write_text(file, 0, "text"));
 *	faulty_await_hanging(stall, 1);
 *	faulty_disarm(stall);
 *
 * Rules and counts last through restarts of the daemon. A daemon cannot stop while a call hangs.
 * After FAULTY_KILL, wait until program_has_ended() and then call crash_and_restart().
 */
#pragma once

#include "tests/support/faulty/rules.h"
#include "tests/support/wire/daemon.h"

/* Call this first. From then on, the daemon starts as shardnfsd-faulty. */
void faulty_use(struct daemon *daemon);

/* Leaves an optional operation out of the table, from the daemon's next start on. */
void faulty_omit(size_t operation);

/* Takes an operation's name, an action, and any other fields of a struct faulty_rule. */
#define FAULTY_ARM(name, ...) \
	faulty_arm((struct faulty_rule){ .operation = FAULTY_OP(name), .action = __VA_ARGS__ })
struct fault *faulty_arm(struct faulty_rule rule);

/* Also releases the calls that hang. fault->hits still tells how many were hit. */
void faulty_disarm(struct fault *fault);

/* Makes room for new rules. Call it only while the daemon does not run. */
void faulty_forget_rules(void);

/* Waits until at least `count` calls hang at the same time. */
void faulty_await_hanging(const struct fault *fault, unsigned count);

/* How often the operation has been called, on any volume. */
uint64_t faulty_calls(size_t operation);
