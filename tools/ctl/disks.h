/* The disks in a snapshot that keep their clients waiting. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

bool disk_is_absent(json_t *disk);

/* Says what is wrong with one member of "disks". The caller frees it. NULL if nothing is. */
char *disk_trouble(const char *mount_point, json_t *disk);
