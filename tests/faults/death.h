/* A daemon that a rule kills in the middle of a call through `client`. */
#pragma once

#include "tests/support/faulty/faulty.h"
#include "tests/support/wire/wire.h"

/* Kills the daemon unless a rule has, and resets the connection of `client`. */
void bury_daemon(void);

/* Sends a call that gets the daemon killed, and buries that. */
void get_killed_by(struct call call);

/* Starts the daemon with the same flags, and reconnects `client`. */
void start_after_death(void);

/* Both of these. */
void die_of(struct call call);
