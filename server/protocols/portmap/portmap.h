/* The built-in portmapper, in versions 2, 3 and 4: RFC 1833. Their state is a struct registry. */
#pragma once

#include "server/protocols/portmap/registry.h"
#include "server/rpc/call.h"

extern const struct rpc_program portmap_program_v2;
extern const struct rpc_program portmap_program_v3;
extern const struct rpc_program portmap_program_v4;
