#include "server/net/backchannel.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/net/outgoing_call.h"
#include "server/rpc/record.h"

/* A copy of the call's record, as the call may time out while this still waits in the outbox. */
struct queued_record {
	struct outbox_message message;
	struct backchannel *backchannel;
	uint8_t bytes[];
};

void backchannel_init(struct backchannel *backchannel, struct outbox *outbox, struct pool *pool)
{
	*backchannel = (struct backchannel){ outbox, pool, .lock = PTHREAD_MUTEX_INITIALIZER };
	STAILQ_INIT(&backchannel->calls);
}

static void free_record(struct outbox_message *message)
{
	struct queued_record *record = CONTAINER_OF(message, struct queued_record, message);

	record->backchannel->unsent--;
	free(record);
}

static void transmit(struct backchannel *backchannel, struct outgoing_call *call)
{
	size_t size = RECORD_MARK_SIZE + (size_t)call->length;
	struct queued_record *record = must_malloc(sizeof(*record) + size);

	memcpy(record->bytes, call->record, size);
	record->backchannel = backchannel;
	record->message = (struct outbox_message){ .data = record->bytes + RECORD_MARK_SIZE,
						   .length = call->length,
						   .free = free_record };
	call->sent = true;
	backchannel->used = true;
	backchannel->unsent++;
	outbox_expect(backchannel->outbox, 0);
	outbox_add(backchannel->outbox, &record->message, true);
}

static bool has_room(const struct backchannel *backchannel)
{
	return backchannel->call_count < BACKCHANNEL_CALLS_MAX &&
	       backchannel->unsent < BACKCHANNEL_CALLS_MAX;
}

void backchannel_send(struct backchannel *backchannel, const struct rpc_outgoing *request)
{
	struct outgoing_call *call = outgoing_call_new(backchannel->pool, request);

	counter_add(COUNT_CALLBACKS);
	pthread_mutex_lock(&backchannel->lock);
	if (call->length && !backchannel->closed && has_room(backchannel))
		transmit(backchannel, call);
	if (call->sent && !request->one_way) {
		call->deadline = clock_now() + BACKCHANNEL_TIMEOUT_SECONDS * NS_PER_SECOND;
		STAILQ_INSERT_TAIL(&backchannel->calls, &call->job, queue);
		backchannel->call_count++;
	} else {
		outgoing_call_end(call, call->sent ? RPC_UNANSWERED : RPC_UNDELIVERED);
	}
	pthread_mutex_unlock(&backchannel->lock);
}

bool backchannel_take_reply(struct backchannel *backchannel, void *record, size_t length)
{
	struct outgoing_reply reply;

	if (!backchannel->used || length > RPC_OUTGOING_MAX ||
	    !outgoing_call_read_reply(record, length, &reply))
		return false;
	pthread_mutex_lock(&backchannel->lock);
	backchannel->call_count -= outgoing_call_answer(&backchannel->calls, &reply);
	pthread_mutex_unlock(&backchannel->lock);
	return true;
}

void backchannel_expire(struct backchannel *backchannel, uint64_t now)
{
	if (!backchannel->used)
		return;
	pthread_mutex_lock(&backchannel->lock);
	for (struct outgoing_call *oldest;
	     (oldest = call_of(STAILQ_FIRST(&backchannel->calls))) && oldest->deadline <= now;) {
		STAILQ_REMOVE_HEAD(&backchannel->calls, queue);
		backchannel->call_count--;
		outgoing_call_end(oldest, RPC_UNANSWERED);
	}
	pthread_mutex_unlock(&backchannel->lock);
}

void backchannel_close(struct backchannel *backchannel)
{
	pthread_mutex_lock(&backchannel->lock);
	backchannel->closed = true;
	pthread_mutex_unlock(&backchannel->lock);
	backchannel_expire(backchannel, UINT64_MAX);
}

void backchannel_reopen(struct backchannel *backchannel)
{
	pthread_mutex_lock(&backchannel->lock);
	backchannel->closed = false;
	pthread_mutex_unlock(&backchannel->lock);
}
