/*
 * Calls that a client sends again on the same connection, each time with a new sequence number.
 *
 * Linux may do that by itself just after it has reconnected. It then accepts only a reply with the
 * latest number, and sends the call again for any other. If each copy were answered at once and
 * under its own number, the replies would stay one behind, and after the third its program would
 * get "Permission denied". So every reply takes the latest number, and the reply to a repeat waits
 * until a further copy has had time to arrive.
 */
#include <byteswap.h>
#include <sys/param.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/rpc/kerberos/internal.h"

/* The delay grows with each repeat, so that a client that is slow to send one catches up too. */
#define DELAY_STEP (250 * NS_PER_MS)

enum {
	DELAY_STEPS_MAX = 4
};

/*
 * A client's xids are consecutive, so calls that are in flight together seldom share an entry.
 * Linux counts them in its own byte order, so either end may be the one that changes.
 */
static struct recent_call *entry_of(struct context *context, const struct rpc_call *call)
{
	uint32_t xid = call->header.xid;

	return &context->recent_calls[(xid ^ bswap_32(xid)) % RECENT_CALLS];
}

static uint64_t digest_of(const struct rpc_call *call)
{
	const uint64_t parts[] = { (uintptr_t)call->transport, call->peer.port,
				   call->header.xid,           call->header.program,
				   call->header.procedure,     call->flavor->number };

	return XXH3_64bits(parts, sizeof(parts));
}

void context_note_call(struct context *context, struct rpc_call *call)
{
	struct recent_call *entry = entry_of(context, call);
	uint64_t digest = digest_of(call);

	pthread_mutex_lock(&context->lock);
	if (entry->digest == digest) {
		entry->sequence = MAX(entry->sequence, call->flavor_sequence);
		entry->repeats = MIN(entry->repeats + 1, DELAY_STEPS_MAX);
		call->not_before = call->arrived + entry->repeats * DELAY_STEP;
		entry->kept_until = call->not_before + DELAY_STEP;
		counter_add(COUNT_GSS_REPEATS);
	} else if (call->arrived >= entry->kept_until) {
		*entry =
			(struct recent_call){ .digest = digest, .sequence = call->flavor_sequence };
	}
	pthread_mutex_unlock(&context->lock);
}

uint32_t context_latest_sequence(struct context *context, const struct rpc_call *call)
{
	const struct recent_call *entry = entry_of(context, call);
	uint64_t digest = digest_of(call);

	pthread_mutex_lock(&context->lock);

	uint32_t sequence = entry->digest == digest ? entry->sequence : call->flavor_sequence;

	pthread_mutex_unlock(&context->lock);
	return sequence;
}
