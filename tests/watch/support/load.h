/* A process that keeps `server` busy with one call, under ever new xids. */
#pragma once

#include "tests/support/wire/wire.h"

struct load;

/* Sends `depth` at a time through `sender`, and asserts that each gets `status`. */
struct load *load_start(struct client sender, struct call call, uint32_t status, int depth);

/* Returns once calls that were sent after now have been answered. */
void load_await_progress(const struct load *load);

/* Gives the number of calls that it made. */
int64_t load_stop(struct load *load);
