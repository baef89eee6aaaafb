/* Follows a path as one user of a client would, and says what stops that user. It may block. */
#pragma once

#include <stdio.h>

#include "server/admin/lookups.h"
#include "server/daemon/daemon.h"

/* `admitted` is what the exports have said of the path. Returns what the user may do there. */
struct ops_rights why_user(struct daemon *daemon, const struct export_caller *client,
			   const struct local_user *user, const struct export_explanation *admitted,
			   FILE *out);
