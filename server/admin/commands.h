/* What the control socket can be asked. Each function returns an answer as control.h describes. */
#pragma once

#include <jansson.h>

#include "server/daemon/daemon.h"

json_t *command_run(struct daemon *daemon, const char *const *words, size_t count);
json_t *command_misuse(const char *message);

/* The caller frees it. */
char *locks_text(struct locks *locks);
