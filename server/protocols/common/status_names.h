/* The names of NFS's errors, as the RFCs have them, but without the prefix. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns NULL for a success. MOUNT and NFSv2 have a subset of version 3's numbers. */
const char *nfs_status_name(uint32_t status, uint32_t version);
const char *nlm_status_name(uint32_t status);

/* Whether any error's name does, in either case. */
bool status_name_begins_with(const char *start);
