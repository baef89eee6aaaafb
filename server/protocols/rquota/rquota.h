/* The remote quota protocol, which quota(1) uses. Its state is a struct ops. */
#pragma once

#include "server/rpc/call.h"

extern const struct rpc_program rquota_program_v1;
extern const struct rpc_program rquota_program_v2;
