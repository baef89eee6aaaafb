/* The commands of the control socket. Each function returns an answer as control.h describes. */
#pragma once

#include <jansson.h>

#include "server/daemon/daemon.h"

json_t *command_run(struct daemon *daemon, const char *const *words, size_t count);

/* True if it may wait for a disk or the name service. Any thread may run such a command. */
bool command_may_block(const char *const *words, size_t count);

json_t *command_error(const char *message);
json_t *command_misuse(const char *message);

/* Returns the output of `shardnfsctl locks`, for the caller to free. */
char *locks_text(struct state *state);

/*
 * command_run() gives JSON's null for a restart that may go ahead. This is the answer once it has.
 * It frees `failure`, which is NULL after a success.
 */
json_t *command_restart_answer(char *failure);
