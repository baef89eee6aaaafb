#include "server/rpc/kerberos/window.h"

static uint32_t *word_of(struct window *window, uint32_t sequence)
{
	return &window->words[1 + sequence % WINDOW_SIZE / WINDOW_WORD_BITS];
}

static uint32_t bit_of(uint32_t sequence)
{
	return UINT32_C(1) << sequence % WINDOW_WORD_BITS;
}

bool window_admit(struct window *window, uint32_t sequence)
{
	uint32_t next = window->words[0];

	if (sequence < next &&
	    (next - sequence > WINDOW_SIZE || *word_of(window, sequence) & bit_of(sequence)))
		return false;
	for (uint32_t skipped = next; skipped < sequence && skipped - next < WINDOW_SIZE; skipped++)
		*word_of(window, skipped) &= ~bit_of(skipped);
	*word_of(window, sequence) |= bit_of(sequence);
	if (sequence >= next)
		window->words[0] = sequence + 1;
	return true;
}
