/*
 * Fencing: a daemon whose shared state directory another machine may have taken over must neither
 * answer nor write. The filesystem does not say when it takes a lock away, so a thread keeps
 * reading the record that a successor would replace. Each reading allows FENCE_LEASE more, and a
 * successor waits that long after it has written.
 *
 * Any thread may call anything here but the first two. Until fence_start(), nothing waits.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "server/base/clock.h"

#define FENCE_LEASE (3 * NS_PER_SECOND)

enum {
	FENCE_BLOCK = 4096 /* the record's size and alignment, as O_DIRECT needs them */
};

/*
 * Takes over `fd`, which is open with O_DIRECT and should begin with `record`. `on_loss` gets an
 * errno value, or 0 if the record has changed, and must end the process.
 */
bool fence_start(int fd, const void *record, void (*on_loss)(int error));
void fence_stop(void);

/* Returns once the directory is known to be this daemon's, which may be never. */
void fence_await(void);

/*
 * The same, but by a reading that begins now. An eviction makes system calls fail a moment before
 * it is noticed, so this comes between such a failure and the answer that tells a client of it.
 */
void fence_confirm(void);

/*
 * For an I/O error. A cluster's servers learn of an eviction one after another, so one may refuse a
 * write while another still allows the reading. This reads again a second later.
 */
void fence_confirm_twice(void);

/* Whether fence_await() would wait. */
bool fence_is_closed(void);

/* How often a reading has come too late, and for how long the fence has been closed in all. */
uint64_t fence_pauses(void);
uint64_t fence_paused_ns(void);
