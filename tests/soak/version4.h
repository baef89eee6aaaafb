/*
 * A client of version 4, on top of its connection. It keeps one file open, and often locked. It
 * registers once, and reports any sign that the daemon has forgotten it.
 */
#pragma once

#include "tests/soak/connection.h"
#include "tests/support/wire/nfs3_calls.h"

void version4_begin(uint32_t minor, const char *name);

/* Takes a call of version 3, and gives the reply to the COMPOUND that stands for it. */
struct answer version4_ask(struct call call, enum effect effect);

/* From now on, reads, writes and new sizes go under this open. */
void version4_hold_open(struct handle directory, const char *name);
void version4_lock_or_unlock(void);
void version4_close(void);
