/* The page for Prometheus. It runs on the main thread, so nothing there delays an NFS call. */
#pragma once

#include <event2/event.h>

#include "server/daemon/daemon.h"

struct metrics;

/* Listens on the address of --metrics. On failure, logs why and returns NULL. */
struct metrics *metrics_open(struct daemon *daemon, struct event_base *base);
void metrics_close(struct metrics *metrics);
