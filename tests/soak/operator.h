/* The administrator's actions while the clients work: reloads, retuning, restarts and kills. */
#pragma once

#include <stdbool.h>

#include "tests/support/wire/basics.h"

/* A sanitizer's own memory is many times the daemon's. */
enum {
	MEMORY_CAP_MIB = SANITIZED ? 1024 : 64
};

/* Around the whole suite, so that the control group goes however a test ends. */
void operator_make_cgroup(void);
void operator_remove_cgroup(void);

/* Starts `server` on `directory`. Without `with_cache` the cache is off, and is left so. */
void operator_start(const char *directory, bool with_cache, bool async);

void operator_reload(void);
void operator_retune(void);
void operator_restart_in_place(void);
void operator_kill_and_restart(void);

/* The same exports and settings every time, so that measurements can be compared. */
void operator_reset(void);
