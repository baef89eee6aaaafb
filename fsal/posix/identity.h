/*
 * The user and groups with which the calling thread uses the filesystem. A switch costs more than
 * most calls, so a thread keeps an identity until it needs another. Any code that depends on the
 * identity must therefore set it first.
 */
#pragma once

#include "fsal/posix/objects.h"

/* Tests whether this process can take on other users' identities. */
bool identity_can_switch(void);

/* Does nothing if the process cannot switch. Gives FSAL_ACCES if the kernel refuses an id. */
enum fsal_error identity_act_as_caller(const struct posix_backend *backend,
				       const struct fsal_context *context);

/* The uid that identity_act_as_caller() leaves the thread with. */
uint32_t identity_acting_uid(const struct posix_backend *backend,
			     const struct fsal_context *context);

/* Whether identity_act_as_caller() leaves the thread in this group. */
bool identity_acts_in_group(const struct posix_backend *backend, const struct fsal_context *context,
			    uint32_t gid);

/*
 * Makes the thread one that the kernel shows this user's or group's quota to, which spares the
 * daemon CAP_SYS_ADMIN. Call identity_end_quota_query() afterwards, and nothing else here before.
 */
void identity_begin_quota_query(const struct posix_backend *backend, enum fsal_principal kind,
				uint32_t id);
void identity_end_quota_query(const struct posix_backend *backend);

/* Restores the daemon's own user and groups. */
void identity_act_as_self(void);

/* Restores only the daemon's uid. That is enough to open any file, but not to create one. */
void identity_use_own_rights(const struct posix_backend *backend);
