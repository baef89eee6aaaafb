/*
 * A stand-in for systemd's descriptor store, after sd_notify(3) and sd_listen_fds(3). It reads the
 * daemon's messages only in manager_count() and manager_start(), and so is as slow as the test.
 */
#pragma once

#include "tests/restart/suite.h"

/* Call it before the first start. A daemon that overfills the store fails the test. */
void manager_begin(int store_size, int queue_length);

/* How many stored descriptors have a path that begins with `prefix`, like "socket:". */
int manager_count(const char *prefix);

/* come_up(), with the stored descriptors. */
void manager_start(void);

/* The same, with another function in the place of come_up(). */
void manager_start_by(void (*start)(void));
