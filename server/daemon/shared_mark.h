/*
 * A mark on this machine's own disk that a standby's state directory has been on a shared
 * filesystem. A local directory at that path is then what lies beneath the mount point. It would
 * always be free, so that both machines would serve.
 */
#pragma once

/* Returns the mark's path if there is one, for the caller to free. */
char *shared_mark_find(const char *state_dir);

void shared_mark_make(const char *state_dir);
