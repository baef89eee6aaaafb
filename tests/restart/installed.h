/* A daemon that runs from a path of the test's own, where other programs can be put. */
#pragma once

#include "tests/restart/suite.h"

#define INSTALLED "/run/shardnfsd"

/* As a package manager does, these put a new file in the place of the former. */
void install_built(const char *name);
void install_text(const char *text, mode_t mode);

/* Installs a script that runs these commands, and then the real daemon with "$@". */
void install_wrapper(const char *commands);

/* serve_with(), from INSTALLED. */
void serve_installed(const char *settings);

/* The inode of the program that the daemon runs. */
ino_t running_program(void);

/* A value from the daemon's /proc/PID/status. */
const char *status_line(const char *name);

/* Starts `shardnfsctl restart`, and does not wait for it. */
pid_t begin_restart(void);

/* Listens on loopback at this port, or for 0 at one of the kernel's choice, and returns it. */
uint16_t take_port(uint16_t port);
