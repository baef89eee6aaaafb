/* The commands of the control socket. Each function returns an answer as control.h describes. */
#pragma once

#include "server/admin/answer.h"
#include "server/daemon/daemon.h"

/* There is a NULL after the words. */
json_t *command_run(struct daemon *daemon, const char *const *words, size_t count);

/* True if it may wait for a disk or the name service. Any thread may run such a command. */
bool command_may_block(const char *const *words, size_t count);

/*
 * command_run() gives JSON's null for a restart that may go ahead. This is the answer once it has.
 * It frees `failure`, which is NULL after a success.
 */
json_t *command_restart_answer(char *failure);
