/* A control group that limits memory, in either version of the interface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The caller frees the new group's path. NULL, with errno set, if none can be made. */
char *cgroup_new(uint64_t memory);
bool cgroup_join(const char *cgroup);
