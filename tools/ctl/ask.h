/* One exchange with the daemon's control socket. */
#pragma once

#include <jansson.h>

/* The daemon's answer, or NULL with the reason logged. */
json_t *ask_daemon(const char *state_dir, const char *const *words, size_t count);
