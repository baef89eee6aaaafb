/* Where a program on this machine can reach the NFS service. */
#pragma once

#include <jansson.h>

#include "server/daemon/daemon.h"

/* Returns an object with the keys address, scope, port, transport and version, to be released. */
json_t *endpoint_describe(const struct daemon *daemon);
