/* Messages to the service manager, as sd_notify(3) sends them. Any thread may call anything here.
 */
#pragma once

#include <stdbool.h>

/* Whether a service manager has asked for them. */
bool notify_is_wanted(void);

/* Sends `fd` along, unless it is -1. Without `may_wait`, it fails if the manager is behind. */
bool notify_send(const char *message, int fd, bool may_wait);
