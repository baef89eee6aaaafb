/* Mounting with NFSv4: one client id, and for each connection a session with a slot for each call.
 */
#pragma once

#include "tools/bench/client/builtin.h"

/*
 * Needs the connections, finds the root, and lowers rsize and wsize to what the sessions carry.
 * Returns false, with the reason in `why`, if the server cannot run the trial.
 */
bool sessions_begin(struct builtin *self, char why[REASON_SIZE]);

/* Ends whatever sessions_begin() has begun. The files must be closed. */
void sessions_end(struct builtin *self);
