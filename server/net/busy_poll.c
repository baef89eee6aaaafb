#include "server/net/busy_poll.h"

enum {
	REST_FACTOR = 16,
	CALLS_WORTH_A_VIGIL = 8,
};

/*
 * The client has paused, or another program wants this processor, which may be the client itself.
 * So a wait in vain is followed by a much longer time with none, and more so if they never pay.
 */
static void rest(struct busy_poll *busy_poll, uint64_t wasted, uint64_t now)
{
	uint64_t length = wasted * REST_FACTOR;

	if (busy_poll->calls_awake < CALLS_WORTH_A_VIGIL)
		length += 2 * busy_poll->rest_ns;
	busy_poll->rest_ns = length < BUSY_POLL_REST_MAX_NS ? length : BUSY_POLL_REST_MAX_NS;
	busy_poll->rest_until = now + busy_poll->rest_ns;
	busy_poll->calls_awake = 0;
	busy_poll->awake = false;
}

void busy_poll_after_turn(struct busy_poll *busy_poll, uint64_t now)
{
	uint64_t waited = now - busy_poll->last_call;
	bool prompt = waited < BUSY_POLL_NS;

	if (busy_poll->awake && !prompt)
		rest(busy_poll, waited, now);
	if (busy_poll->answered || busy_poll->handed_over) {
		/* Several calls share a wake-up, and a worker has more need of the processor. */
		bool alone = busy_poll->answered == 1 && !busy_poll->handed_over;

		busy_poll->calls_awake += busy_poll->awake;
		busy_poll->awake = prompt && alone && now >= busy_poll->rest_until;
		busy_poll->last_call = now;
		busy_poll->answered = busy_poll->handed_over = 0;
	}
}
