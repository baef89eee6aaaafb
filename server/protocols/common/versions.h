/*
 * Logs the clients that ask for a version of NFS that `nfs-versions` leaves out, since their own
 * error message names neither the version nor the fix. Any thread may call these. They say nothing
 * about a version that is on, or that does not exist.
 */
#pragma once

#include "server/rpc/call.h"

void nfs_log_version_off(const struct rpc_call *call, uint32_t version);
void nfs_log_minor_version_off(const struct rpc_call *call, uint32_t minor_version);

/* For a service's `on_missing_version`. */
void nfs_log_missing_version(const struct rpc_call *call);

/* For a MNT call. It succeeds all the same, and the client's next call is refused. */
void nfs_log_mount_version_off(const struct rpc_call *call);
