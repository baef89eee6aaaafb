/* Which part of a file's mode or ACL decides for a user, by the rules of acl(5). */
#pragma once

#include "fsal/fsal.h"
#include "server/admin/lookups.h"

struct permission {
	bool is_granted;
	char *reason; /* a clause, which the caller frees */
};

/* `acl` is as from fsal_get_acl(), and `wanted` a mask of enum fsal_right. It looks names up. */
struct permission permission_of(const struct local_user *user, const struct fsal_attr *attr,
				const struct fsal_acl *acl, unsigned wanted);
