/* The statistics. Scripts depend on their keys: add to them, and never rename one. */
#pragma once

#include "server/admin/report.h"
#include "server/daemon/daemon.h"

/* stats.c */
void stats_gather(const struct section *top, struct daemon *daemon);

/* stats_cache.c */
void stats_cache_put(const struct section *section, struct drc *drc, uint32_t hottest);

/*
 * Divides the buckets into `cells` equal ranges, and returns [acquisitions, contended, wait_ns] for
 * the locks of each range.
 */
json_t *stats_cache_heat(struct drc *drc, uint32_t cells);

/* stats_process.c */
void stats_process_put(const struct section *top, const struct daemon *daemon, uint64_t now);

/* stats_nfs4.c */
void stats_nfs4_put(const struct section *top, struct daemon *daemon);

/* failover.c */
void stats_failover_put(const struct section *top, const struct daemon *daemon);
