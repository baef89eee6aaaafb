/* The table of operations. */
#pragma once

#include "server/protocols/nfs4/compound.h"

enum operation_flag {
	NEEDS_HANDLE = 1 << 0,
	QUICK = 1 << 1, /* it can be tried with `nowait` */
	CHANGES_DATA = 1 << 2,
	CHANGES_NAMES = 1 << 3, /* or attributes */
	CHANGES_STATE = 1 << 4, /* so its reply must not outlive the live state */
	SYNCS = 1 << 5, /* it waits for the disk, unless the export is `async` */
	SLOW = 1 << 6, /* it may take long on any export */
	NEEDS_NO_SESSION = 1 << 7,
	ONLY_IN_4_0 = 1 << 8,
	CHANGES = CHANGES_DATA | CHANGES_NAMES | CHANGES_STATE,
};

/* What one operation needs, as far as that depends on its arguments. */
struct operation_plan {
	unsigned flags;
	uint32_t payload;
};

typedef uint32_t operation_handler(struct compound *compound, const void *args);

struct operation {
	const char *name;
	xdr_codec *decode; /* NULL if it is not supported */
	operation_handler *handler;
	uint32_t args_size;
	uint32_t result_max; /* after the status, and without its payload */
	unsigned flags;
	void (*plan)(const void *args, struct operation_plan *plan); /* optional */
};

enum {
	OPERATION_NUMBERS = OP_REMOVEXATTR + 1,
	OPERATION_ARGS_MAX = 160,
};

/* Number 0 stands for every illegal operation. */
extern const struct operation nfs4_operations[OPERATION_NUMBERS];

struct decoded_operation {
	uint32_t number; /* of its row */
	const struct operation *row;
	uint32_t status; /* NFS4_OK, or why it cannot run. Nothing after it can be decoded then. */
	alignas(uint64_t) uint8_t args[OPERATION_ARGS_MAX];
};

/* False if not even its number is there. */
bool nfs4_decode_operation(XDR *xdr, uint32_t minor_version, struct decoded_operation *operation);
