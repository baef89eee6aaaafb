/* MOUNT version 3 (RFC 1813, appendix I). */
#pragma once

#include "tests/support/wire/nfs3_results.h"

struct mounted {
	uint32_t status;
	struct handle handle;
	bool offers_auth_sys;
	const char *flavors; /* their numbers, each followed by a space */
};

/* `path` is for MNT and UMNT, and otherwise NULL. */
struct call mount3_call(uint32_t procedure, const char *path);

struct mounted mount3_try(const struct client *client, const char *path);

/* Asserts success. */
struct handle mount3(const struct client *client, const char *path);
