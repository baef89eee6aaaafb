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
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/rpc/kerberos/internal.h"

/* Later repeats wait twice as long, so that the replies catch up with a slow client too. */
#define DELAY (250 * NS_PER_MS)

/*
 * A client's xids are consecutive, so calls that are in flight together seldom share an entry.
 * Linux counts them in its own byte order, so either end may be the one that changes.
 */
static struct recent_call *entry_of(struct context *context, const struct rpc_call *call)
{
	uint32_t xid = call->header.xid;

	return &context->recent_calls[(xid ^ bswap_32(xid)) % WINDOW_SIZE];
}

static uint32_t digest_of(const struct rpc_call *call)
{
	const uint64_t parts[] = { (uintptr_t)call->transport, call->peer.port,
				   call->header.xid,           call->header.program,
				   call->header.version,       call->header.procedure,
				   call->flavor->number };

	return (uint32_t)XXH3_64bits(parts, sizeof(parts));
}

void context_note_call(struct context *context, struct rpc_call *call)
{
	struct recent_call *entry = entry_of(context, call);
	uint32_t digest = digest_of(call);

	pthread_mutex_lock(&context->lock);
	if (entry->digest == digest) {
		call->not_before = call->arrived + (entry->kept_until ? 2 * DELAY : DELAY);
		entry->sequence = call->flavor_sequence;
		entry->kept_until = call->not_before + DELAY;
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
	uint32_t digest = digest_of(call);

	pthread_mutex_lock(&context->lock);

	uint32_t sequence = entry->digest == digest ? entry->sequence : call->flavor_sequence;

	pthread_mutex_unlock(&context->lock);
	return sequence;
}
