/* Changes to `live-state`, as damage.h says. */
#pragma once

#include "tests/fuzz/target.h"

/* Keeps what the daemon that has just stopped, with a lock held, has left. */
void live_state_remember(void);

/* Puts those files into the state directory, unless it has a live state already. */
void live_state_put_back(void);

/* Each of these calls live_state_put_back() first. */
void live_state_add_record(struct input part);
void live_state_edit_record(struct input part);
