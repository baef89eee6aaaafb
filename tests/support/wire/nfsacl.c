#include "tests/support/wire/nfsacl.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/wire/basics.h"
#include "tests/support/wire/nfs2_calls.h"

enum {
	FATTR2_WORDS = 17,
	FATTR3_WORDS = 21,
};

/* By the number of the bit that is an entry's type. */
static const char letters[] = "uuggmo";

static struct call on(uint32_t version, uint32_t procedure, struct handle file)
{
	struct call call = version == 2 ? nfs2_on(procedure, file) : nfs3_on(procedure, file);

	call.program = NFSACL_PROGRAM;
	return call;
}

struct call nfsacl_with_mask(uint32_t version, uint32_t procedure, struct handle file,
			     uint32_t mask)
{
	struct call call = on(version, procedure, file);

	put_u32(&call.arguments, mask);
	return call;
}

static void put_acl(struct xdr *xdr, const char *text, uint32_t flag)
{
	struct xdr entries = { 0 };
	uint32_t count = 0;

	for (char *rest = text && *text ? keep_text("%s", text) : NULL; rest; count++) {
		char *entry = strsep(&rest, " ");
		bool has_id = entry[2] != ':';

		put_u32(&entries, 1U << (strchr(letters, *entry) - letters + has_id) | flag);
		put_u32(&entries, (uint32_t)strtoul(entry + 2, &entry, 10));
		put_u32(&entries, (uint32_t)strtoul(entry + 1, NULL, 8));
	}
	put_u32(xdr, count);
	put_u32(xdr, count);
	if (count)
		put_bytes(xdr, entries.bytes, entries.length);
}

struct call nfsacl_set(uint32_t version, struct handle file, const char *access,
		       const char *inherited)
{
	struct call call =
		nfsacl_with_mask(version, NFSACL3_SETACL, file,
				 (access ? NFSACL_MASK_ACL_ENTRY : 0) |
					 (inherited ? NFSACL_MASK_ACL_DEFAULT_ENTRY : 0));

	put_acl(&call.arguments, access, 0);
	put_acl(&call.arguments, inherited, NFSACL_TYPE_DEFAULT);
	return call;
}

static const char *get_acl(struct xdr *xdr, uint32_t flag)
{
	const char *text = "";

	for (uint32_t count = get_u32(xdr); count; count--) {
		uint32_t type = get_u32(xdr) ^ flag;
		uint32_t id = get_u32(xdr);
		bool has_id = type == NFSACL_TYPE_USER || type == NFSACL_TYPE_GROUP;

		require(type && type <= NFSACL_TYPE_CLASS, "an entry has the type %x", type);
		text = keep_text("%s%s%c:%s:%o", text, *text ? " " : "",
				 letters[__builtin_ctz(type)], has_id ? keep_text("%u", id) : "",
				 get_u32(xdr));
	}
	return text;
}

/* Reads the attributes, and returns their permissions. */
static uint32_t get_mode(struct xdr *xdr, int words)
{
	get_u32(xdr);

	uint32_t mode = get_u32(xdr);

	for (int i = 2; i < words; i++)
		get_u32(xdr);
	return mode & 07777;
}

struct acl_result nfsacl_ask(const struct client *client, struct call call)
{
	struct xdr xdr = rpc_results(rpc_ask(client, call));
	struct acl_result result = { .status = get_u32(&xdr) };

	if (call.version == 2 ? !result.status : get_bool(&xdr))
		result.mode = get_mode(&xdr, call.version == 2 ? FATTR2_WORDS : FATTR3_WORDS);
	if (!result.status && call.procedure == NFSACL2_ACCESS)
		result.rights = get_u32(&xdr);
	if (!result.status && call.procedure == NFSACL3_GETACL) {
		get_u32(&xdr);
		for (int kind = 0; kind < COUNT_OF(result.acls); kind++) {
			result.counts[kind] = get_u32(&xdr);
			result.acls[kind] = get_acl(&xdr, kind ? NFSACL_TYPE_DEFAULT : 0);
		}
	}
	get_end(&xdr);
	return result;
}

struct call rquota_call(uint32_t version, uint32_t procedure, const char *path, uint32_t uid)
{
	struct call call = rpc_call(RQUOTA, version, procedure);

	put_text(&call.arguments, path);
	if (version == 2)
		put_u32(&call.arguments, 0);
	put_u32(&call.arguments, uid);
	return call;
}
