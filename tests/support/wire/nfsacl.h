/*
 * NFSACL, versions 2 and 3, and rquota. An ACL is written as "u::6 u:1002:4 g::4 m::4 o::0", with
 * the rights as one octal digit.
 */
#pragma once

#include "tests/support/wire/nfs3_results.h"

/* Constants that libnfs does not define. */
enum {
	NFSACL2_GETATTR = 3,
	NFSACL2_ACCESS = 4,
	NFSACL2ERR_OPNOTSUPP = 45,
	NFSACL_MASK_ALL = 15,
	RQUOTA = 100011,
	RQUOTA_GET = 1,
	RQUOTA_SET_ACTIVE = 4,
};

/* GETACL, and version 2's ACCESS. */
struct call nfsacl_with_mask(uint32_t version, uint32_t procedure, struct handle file,
			     uint32_t mask);

/* An ACL that is NULL is left as it is, and "" removes it. */
struct call nfsacl_set(uint32_t version, struct handle file, const char *access,
		       const char *inherited);

struct acl_result {
	uint32_t status;
	uint32_t mode;
	const char *acls[2]; /* GETACL: the access ACL, and then the default ACL */
	uint32_t counts[2];
	uint32_t rights; /* ACCESS */
};

struct acl_result nfsacl_ask(const struct client *client, struct call call);

/* The calls that set a quota lack their limits, which the daemon does not read. */
struct call rquota_call(uint32_t version, uint32_t procedure, const char *path, uint32_t uid);
