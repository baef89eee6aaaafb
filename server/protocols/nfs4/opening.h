/* One OPEN, as its steps share it. */
#pragma once

#include "server/protocols/nfs4/make.h"

struct opening {
	struct compound *compound;
	const struct open4args *args;
	struct nfs4_client *client;
	struct open_request request;

	/* Set by nfs4_find_file_to_open(). */
	struct ops_place file;
	bool is_new; /* this call, or the one that it repeats, has made the file */
	bool truncates;
	struct ops_change directory_change;
	struct bitmap4 attrset;
};

/* Follows the claim, and makes the file if that is asked for (open_file.c). */
uint32_t nfs4_find_file_to_open(struct opening *opening);

static inline bool claims_by_name(const struct open4args *args)
{
	return args->claim == CLAIM_NULL || args->claim == CLAIM_DELEGATE_CUR;
}
