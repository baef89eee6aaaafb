/* libnfs, a client that was written with no knowledge of this server. */
#pragma once

#include "tests/support/wire/numbers.h"

/*
 * Mounts a directory of 127.0.0.1, with no caching. With port 0 it asks the portmapper. The caller
 * ends with nfs_destroy_context().
 */
struct nfs_context *libnfs_mount(const char *directory, uint16_t port);

/* The same with `version` 3 or 4, which for libnfs is 4.0. */
struct nfs_context *libnfs_mount_version(const char *directory, uint16_t port, int version);
