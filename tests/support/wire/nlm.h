/* NLM and NSM, from X/Open's "Protocols for Interworking: XNFS" and RFC 1813, appendix II. */
#pragma once

#include "tests/support/wire/machine.h"
#include "tests/support/wire/nfs3_results.h"

#include <nfsc/libnfs-raw-nlm.h>
#include <nfsc/libnfs-raw-nsm.h>

/* Procedures that libnfs does not define. */
enum {
	NLM4_SHARE = 20,
	NLM4_UNSHARE,
	NLM4_NM_LOCK,
	NLM4_FREE_ALL,
};

enum {
	TO_MESSAGE = NLM4_TEST_MSG - NLM4_TEST,
	TO_RESULT = NLM4_TEST_RES - NLM4_TEST,
};

/* The access and deny bits of a share reservation. */
enum {
	READING = 1,
	WRITING = 2,
};

/* All zero is a write lock on the whole file, for process 0, that does not wait. */
struct lock {
	uint64_t offset;
	uint64_t length;
	int32_t process; /* also makes the owner's handle */
	bool shared;
	bool wait;
	bool reclaim;
	uint32_t access; /* these two for SHARE */
	uint32_t deny;
	const char *cookie; /* NULL for one that is made from the call's xid */
};

struct answer {
	uint32_t status;
	struct lock holder; /* if TEST is denied */
};

/* Any call that names a file. */
struct call nlm_call(const struct machine *machine, uint32_t procedure, struct handle file,
		     struct lock lock);

/* Asserts that the results are whole, and have the call's cookie. */
struct answer nlm_decode(struct call call, struct xdr results);

/* Sends the call, and takes its reply, or for a _MSG call the _RES call. */
struct answer nlm_ask(struct machine *machine, struct call call);

struct grant {
	struct callback callback;
	struct xdr cookie;
};

/* Awaits GRANTED, or GRANTED_MSG for LOCK_MSG, and asserts that it repeats what `lock` asked. */
struct grant nlm_await_grant(struct machine *machine, struct call lock);

/* By a reply, or by GRANTED_RES from `machine`. */
void nlm_answer_grant(struct machine *machine, const struct grant *grant, uint32_t status);

/* SM_NOTIFY, or FREE_ALL. */
struct call restart_notice(uint32_t program, const char *name, uint32_t state);
