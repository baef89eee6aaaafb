/* A real Prometheus, which scrapes the daemon's page and evaluates its rules once a second. */
#pragma once

#include "tests/watch/support/watch.h"

/* Returns once it answers. It takes 5 seconds more to find its target. `rules` may be NULL. */
pid_t prometheus_start(const char *rules);
void prometheus_stop(pid_t prometheus);

/* Asserts success, and gives the "data" of the answer from this path below /api/v1/. */
json_t *prometheus_get(const char *path);

/* The list of series that an expression gives now. */
json_t *prometheus_query(const char *expression);

/* The value of one of those, as text. */
const char *prometheus_value(json_t *series);
