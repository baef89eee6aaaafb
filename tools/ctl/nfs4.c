#include "tools/ctl/nfs4.h"

double nfs4_used(json_t *snapshot, const char *resource)
{
	return snapshot_number(json_object_get(snapshot_find(snapshot, "nfs4.resources"), resource),
			       "used");
}

struct interval nfs4_lock_of(struct interval interval, const char *tables)
{
	return interval_in(interval_in(interval_in(interval, "nfs4"), tables), "lock");
}

double nfs4_contended_share(struct interval lock)
{
	return share_of(interval_delta(lock, "contended"), interval_delta(lock, "acquisitions"));
}

double nfs4_lock_wait_ns(struct interval interval)
{
	return interval_delta(nfs4_lock_of(interval, "session_tables"), "wait_ns") +
	       interval_delta(nfs4_lock_of(interval, "state_tables"), "wait_ns");
}
