/* Finding values in a snapshot: the JSON statistics that the daemon gave at one moment. */
#pragma once

#include <jansson.h>

/*
 * `path` is keys joined by dots, as in "drc.lock.wait_ns". They return NULL or 0 if it is absent.
 */
json_t *snapshot_find(json_t *object, const char *path);
double snapshot_number(json_t *object, const char *path);

/* The mean number of entries in a hash bucket of the cache. */
double snapshot_mean_chain(json_t *snapshot);
