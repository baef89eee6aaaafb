/* The commands that have files of their own. Their arguments end with a NULL. */
#pragma once

#include "server/admin/answer.h"
#include "server/daemon/daemon.h"

typedef json_t *command_handler(struct daemon *daemon, const char *const *arguments);

command_handler command_clients;
command_handler command_exportfs;
command_handler command_exports;
command_handler command_files;
command_handler command_handover;
command_handler command_locks;
command_handler command_reload_standby;
command_handler command_role;
command_handler command_trace;
command_handler command_why;
