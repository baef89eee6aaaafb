/* The built-in portmapper, in versions 2, 3 and 4: RFC 1833. Their state is a struct registry. */
#pragma once

#include "server/protocols/portmap/registry.h"
#include "server/rpc/program.h"

extern const struct rpc_program portmap2_program;
extern const struct rpc_program portmap3_program;
extern const struct rpc_program portmap4_program;
