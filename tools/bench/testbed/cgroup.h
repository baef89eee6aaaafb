/* A control group that limits memory, in either version of the interface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns the new group's path, for the caller to free, or NULL with errno set. */
char *cgroup_new(uint64_t memory);
bool cgroup_join(const char *cgroup);
