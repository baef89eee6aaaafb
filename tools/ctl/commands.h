/* The commands that do more than forward their words to the daemon. Each returns an exit status. */
#pragma once

#include "tools/ctl/invocation.h"

int ctl_stats(const struct invocation *invocation);
int ctl_drc(const struct invocation *invocation);
int ctl_advise(const struct invocation *invocation);
int ctl_migrate(const struct invocation *invocation);
int ctl_health(const struct invocation *invocation);
int ctl_role(const struct invocation *invocation);
int ctl_handover(const struct invocation *invocation);
int ctl_tls_init(const struct invocation *invocation);
int ctl_tls_issue(const struct invocation *invocation);
int ctl_tls_revoke(const struct invocation *invocation);
int ctl_tls_list(const struct invocation *invocation);
int ctl_top(const struct invocation *invocation);
int ctl_files(const struct invocation *invocation);
int ctl_trace(const struct invocation *invocation);
int ctl_why(const struct invocation *invocation);
