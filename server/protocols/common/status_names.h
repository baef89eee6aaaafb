/* The names of NFS's errors, as the RFCs have them, but without the prefix. */
#pragma once

#include <stdint.h>

/* Returns NULL for a success. MOUNT and NFSv2 have a subset of version 3's numbers. */
const char *nfs_status_name(uint32_t status, uint32_t version);
