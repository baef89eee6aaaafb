#include "server/protocols/common/status_names.h"

#include <string.h>

#include "server/base/memory.h"
#include "server/xdr/nfs3.h"
#include "server/xdr/nfs4_numbers.h"
#include "server/xdr/nlm.h"

struct status_name {
	uint32_t status;
	const char *name;
};

/* clang-format off */
#define V3(name) { NFS3ERR_##name, #name }
#define V4(name) { NFS4ERR_##name, #name }

static const struct status_name before_version_4[] = { V3(ACCES), V3(NODEV), V3(NOT_SYNC), V3(JUKEBOX) };

static const struct status_name in_version_4[] = {
	V4(PERM), V4(NOENT), V4(IO), V4(NXIO), V4(ACCESS), V4(EXIST), V4(XDEV), V4(NOTDIR),
	V4(ISDIR), V4(INVAL), V4(FBIG), V4(NOSPC), V4(ROFS), V4(MLINK), V4(NAMETOOLONG),
	V4(NOTEMPTY), V4(DQUOT), V4(STALE), V4(BADHANDLE), V4(BAD_COOKIE), V4(NOTSUPP),
	V4(TOOSMALL), V4(SERVERFAULT), V4(BADTYPE), V4(DELAY), V4(SAME), V4(DENIED), V4(EXPIRED),
	V4(LOCKED), V4(GRACE), V4(SHARE_DENIED), V4(WRONGSEC), V4(CLID_INUSE), V4(RESOURCE),
	V4(NOFILEHANDLE), V4(MINOR_VERS_MISMATCH), V4(STALE_CLIENTID), V4(STALE_STATEID),
	V4(OLD_STATEID), V4(BAD_STATEID), V4(BAD_SEQID), V4(NOT_SAME), V4(SYMLINK), V4(RESTOREFH),
	V4(ATTRNOTSUPP), V4(NO_GRACE), V4(RECLAIM_CONFLICT), V4(BADXDR), V4(LOCKS_HELD),
	V4(OPENMODE), V4(BADOWNER), V4(BADNAME), V4(BAD_RANGE), V4(OP_ILLEGAL), V4(ADMIN_REVOKED),
	V4(CB_PATH_DOWN), V4(BADSESSION), V4(BADSLOT), V4(COMPLETE_ALREADY),
	V4(CONN_NOT_BOUND_TO_SESSION), V4(SEQ_MISORDERED), V4(SEQUENCE_POS), V4(REQ_TOO_BIG),
	V4(REP_TOO_BIG), V4(REP_TOO_BIG_TO_CACHE), V4(RETRY_UNCACHED_REP), V4(TOO_MANY_OPS),
	V4(OP_NOT_IN_SESSION), V4(CLIENTID_BUSY), V4(SEQ_FALSE_RETRY), V4(ENCR_ALG_UNSUPP),
	V4(NOT_ONLY_OP), V4(WRONG_CRED), V4(WRONG_TYPE), V4(DELEG_REVOKED), V4(UNION_NOTSUPP),
	V4(NOXATTR), V4(XATTR2BIG),
};
/* clang-format on */

static const char *const of_locks[] = {
	[LCK_DENIED] = "DENIED",      [LCK_DENIED_NOLOCKS] = "DENIED_NOLOCKS",
	[LCK_BLOCKED] = "BLOCKED",    [LCK_DENIED_GRACE_PERIOD] = "DENIED_GRACE_PERIOD",
	[NLM4_DEADLCK] = "DEADLCK",   [NLM4_ROFS] = "ROFS",
	[NLM4_STALE_FH] = "STALE_FH", [NLM4_FBIG] = "FBIG",
	[NLM4_FAILED] = "FAILED",
};

const char *nfs_status_name(uint32_t status, uint32_t version)
{
	if (!status)
		return NULL;
	for (size_t i = 0; version < 4 && i < COUNT_OF(before_version_4); i++)
		if (before_version_4[i].status == status)
			return before_version_4[i].name;
	for (size_t i = 0; i < COUNT_OF(in_version_4); i++)
		if (in_version_4[i].status == status)
			return in_version_4[i].name;
	return "FAILED";
}

const char *nlm_status_name(uint32_t status)
{
	return status < COUNT_OF(of_locks) ? of_locks[status] : "FAILED";
}

static bool begins(const char *name, const char *start)
{
	return name && strncasecmp(name, start, strlen(start)) == 0;
}

bool status_name_begins_with(const char *start)
{
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(before_version_4); i++)
		found |= begins(before_version_4[i].name, start);
	for (size_t i = 0; i < COUNT_OF(in_version_4); i++)
		found |= begins(in_version_4[i].name, start);
	for (size_t i = 0; i < COUNT_OF(of_locks); i++)
		found |= begins(of_locks[i], start);
	return found;
}
