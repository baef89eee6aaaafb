/* Telling a running daemon that its keys have changed. */
#pragma once

/* Prints the daemon's answer, or that none runs. Returns the exit status. */
int reload_keys(const char *state_dir);
