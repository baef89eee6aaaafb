#include "server/net/busy_poll.h"

enum {
	BACKOFF_FACTOR = 16,
	CALLS_WORTH_POLLING = 8,
};

/*
 * Polling has found no call in time. Either the client has paused, or another program, perhaps the
 * client itself, needs this processor. So the loop does not poll for much longer than it has
 * wasted, and for longer still if polling has hardly ever found a call.
 */
static void back_off(struct busy_poll *poll, uint64_t wasted, uint64_t now)
{
	uint64_t length = wasted * BACKOFF_FACTOR;

	if (poll->calls_awake < CALLS_WORTH_POLLING)
		length += 2 * poll->backoff_ns;
	poll->backoff_ns = length < BUSY_POLL_BACKOFF_MAX_NS ? length : BUSY_POLL_BACKOFF_MAX_NS;
	poll->backoff_until = now + poll->backoff_ns;
	poll->calls_awake = 0;
	poll->awake = false;
}

void busy_poll_after_turn(struct busy_poll *poll, uint64_t limit_ns, uint64_t now)
{
	uint64_t waited = now - poll->last_call;
	bool prompt = waited < limit_ns;

	if (poll->awake && !prompt)
		back_off(poll, waited, now);
	if (poll->answered || poll->handed_over) {
		/* Polling does not pay if calls share a wake-up, or while a worker runs. */
		bool alone = poll->answered == 1 && !poll->handed_over;

		poll->calls_awake += poll->awake;
		poll->awake = prompt && alone && now >= poll->backoff_until;
		poll->last_call = now;
		poll->answered = poll->handed_over = 0;
	}
}
