/*
 * The control socket in the state directory, for the daemon's own user and root. It runs on the
 * main thread, so it delays no NFS call. A command that may block gets a thread of its own.
 *
 * A request is a command's words, each ended by a NUL, up to the end of the stream. The answer is
 * one JSON object, with "stats", "text" or "error"; with "error", "misuse" may be true.
 */
#pragma once

#include <event2/event.h>

#include "server/daemon/daemon.h"

struct control;

/* On failure, logs why and returns NULL. */
struct control *control_open(struct daemon *daemon, struct event_base *base);
void control_close(struct control *control);

/* Starts a reload whose outcome goes only to the log, as SIGHUP asks. */
void control_reload(struct control *control);

/* A restart ends the event loop. Returns the connection that has asked for one, or -1. */
int control_restart_asker(const struct control *control);

/* Tells the program that has asked the last daemon for a restart, if any, how that has gone. */
void control_answer_restart(void);
