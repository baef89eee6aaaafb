#include "tests/fuzz/nfs4_reach.h"

#include "server/protocols/nfs4/operations.h"
#include "tests/fuzz/server.h"
#include "tests/fuzz/target.h"

static bool tried[OPERATION_NUMBERS];
static bool succeeded[OPERATION_NUMBERS];

void nfs4_reach_note(void)
{
	for (uint32_t number = 0; number < OPERATION_NUMBERS; number++) {
		struct procedure_stats stats = meter_read(server.nfs4->meters, number);

		tried[number] |= stats.calls > 0;
		succeeded[number] |= stats.calls > stats.errors;
	}
}

/* A tmpfs cannot clone, and has users' extended attributes only from Linux 6.6 on. */
static bool can_succeed(uint32_t number)
{
	return nfs4_operations[number].handler && number != OP_SET_SSV && number < OP_CLONE;
}

const char *nfs4_unreached(void)
{
	for (uint32_t number = 0; number < OPERATION_NUMBERS; number++)
		if (nfs4_operations[number].name &&
		    !(can_succeed(number) ? succeeded : tried)[number])
			return nfs4_operations[number].name;
	return NULL;
}
