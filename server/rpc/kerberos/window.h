/* Which sequence numbers a context has seen (RFC 2203, 5.3.3.1). All zeros has seen none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	WINDOW_SIZE = 512,
	WINDOW_WORD_BITS = 32,
	WINDOW_WORDS = 1 + WINDOW_SIZE / WINDOW_WORD_BITS,
};

/*
 * The first word is one more than the highest number. The rest have a bit for each, modulo the
 * size.
 */
struct window {
	uint32_t words[WINDOW_WORDS];
};

/* Marks the number as seen. False if it has been seen, or is too old to tell. */
bool window_admit(struct window *window, uint32_t sequence);
