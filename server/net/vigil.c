#include "server/net/vigil.h"

enum {
	REST_FACTOR = 16,
	CALLS_WORTH_A_VIGIL = 8,
};

/*
 * The client has paused, or another program wants this processor, which may be the client itself.
 * So a wait in vain is followed by a much longer time with none, and more so if they never pay.
 */
static void rest(struct vigil *vigil, uint64_t wasted, uint64_t now)
{
	uint64_t length = wasted * REST_FACTOR;

	if (vigil->calls_awake < CALLS_WORTH_A_VIGIL)
		length += 2 * vigil->rest_ns;
	vigil->rest_ns = length < VIGIL_REST_MAX_NS ? length : VIGIL_REST_MAX_NS;
	vigil->rest_until = now + vigil->rest_ns;
	vigil->calls_awake = 0;
	vigil->awake = false;
}

void vigil_after_turn(struct vigil *vigil, uint64_t now)
{
	uint64_t waited = now - vigil->last_call;
	bool prompt = waited < VIGIL_NS;

	if (vigil->awake && !prompt)
		rest(vigil, waited, now);
	if (vigil->answered || vigil->handed_over) {
		/* Several calls share a wake-up, and a worker has more need of the processor. */
		bool alone = vigil->answered == 1 && !vigil->handed_over;

		vigil->calls_awake += vigil->awake;
		vigil->awake = prompt && alone && now >= vigil->rest_until;
		vigil->last_call = now;
		vigil->answered = vigil->handed_over = 0;
	}
}
