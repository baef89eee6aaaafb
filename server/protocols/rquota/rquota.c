#include "server/protocols/rquota/rquota.h"

#include "server/base/memory.h"
#include "server/protocols/common/nfs.h"
#include "server/xdr/rquota.h"

enum {
	BLOCK_SIZE_MIN = 1024,
	BLOCK_SIZE_MAX = 1 << 30,
};

/* The counts have 32 bits, so the blocks grow until the largest fits. */
static uint32_t block_size_for(const struct fsal_quota *quota)
{
	uint64_t largest = quota->bytes | quota->soft_bytes | quota->hard_bytes;
	uint32_t size = BLOCK_SIZE_MIN;

	while (largest / size >= UINT32_MAX && size < BLOCK_SIZE_MAX)
		size *= 2;
	return size;
}

static uint32_t blocks_of(uint64_t bytes, uint32_t size)
{
	return at_most(bytes / size + (bytes % size > 0), UINT32_MAX);
}

/* Clients read this as a signed number, and take 0 to mean that no limit has been passed. */
static uint32_t time_left(time_t deadline)
{
	time_t left = deadline - time(NULL);

	return !deadline ? 0 : left > 0 ? at_most((uint64_t)left, INT32_MAX) : (uint32_t)-1;
}

static struct getquota_rslt result_for(const struct fsal_quota *quota)
{
	uint32_t size = block_size_for(quota);

	return (struct getquota_rslt){
		.status = Q_OK,
		.bsize = size,
		.active = true,
		.bhardlimit = blocks_of(quota->hard_bytes, size),
		.bsoftlimit = blocks_of(quota->soft_bytes, size),
		.curblocks = blocks_of(quota->bytes, size),
		.fhardlimit = at_most(quota->hard_files, UINT32_MAX),
		.fsoftlimit = at_most(quota->soft_files, UINT32_MAX),
		.curfiles = at_most(quota->files, UINT32_MAX),
		.btimeleft = time_left(quota->bytes_deadline),
		.ftimeleft = time_left(quota->files_deadline),
	};
}

static enum rpc_outcome getquota(struct rpc_call *call, const struct getquota_args *args,
				 struct getquota_rslt *res)
{
	struct ops_request request = { call->offer->state, .caller = nfs_caller_of(call) };
	struct fsal_quota quota;
	enum fsal_error error =
		args->type > RQUOTA_GROUP
			? FSAL_NOTSUPP
			: ops_get_quota(&request, span_bytes(args->path),
					args->type == RQUOTA_USER ? FSAL_USER : FSAL_GROUP,
					args->id, &quota);

	if (error == FSAL_TRY_LATER || error == FSAL_IO)
		return RPC_SYSTEM_ERROR;
	if (error)
		res->status = error == FSAL_ACCES || error == FSAL_PERM ? Q_EPERM : Q_NOQUOTA;
	else
		*res = result_for(&quota);
	call->failed = res->status == Q_EPERM;
	return RPC_DONE;
}

/* Limits are set on the server. Linux's rpc.rquotad also refuses this unless it is told not to. */
static enum rpc_outcome setquota(struct rpc_call *call, const struct nothing *args,
				 struct getquota_rslt *res)
{
	(void)args;
	res->status = Q_EPERM;
	call->failed = true;
	return RPC_DONE;
}

static bool plan_path(struct rpc_call *call)
{
	nfs_plan_path(call, ((const struct getquota_args *)call->args)->path);
	return true;
}

#define GET(text, decoder) \
	{ \
		RPC_CODED_PROCEDURE(text, getquota_args, decoder, getquota, getquota_rslt, \
				    getquota_rslt, GETQUOTA_RSLT_SIZE), \
			RPC_MAY_BLOCK, plan_path \
	}
#define SET(text) \
	{ \
		RPC_PROCEDURE(text, nothing, setquota, getquota_rslt, XDR_UNIT), RPC_QUICK \
	}

/* clang-format off */
#define PROCEDURES(decoder) { \
	[RQUOTA_NULL] = RPC_NULL_PROCEDURE, \
	[RQUOTA_GETQUOTA] = GET("getquota", decoder), \
	[RQUOTA_GETACTIVEQUOTA] = GET("getactivequota", decoder), \
	[RQUOTA_SETQUOTA] = SET("setquota"), \
	[RQUOTA_SETACTIVEQUOTA] = SET("setactivequota"), \
}

static const struct rpc_procedure version1[] = PROCEDURES(getquota_args);
static const struct rpc_procedure version2[] = PROCEDURES(ext_getquota_args);

const struct rpc_program rquota_program_v1 = { "rquota1", RQUOTA_PROGRAM, 1, version1, COUNT_OF(version1), .run = NULL };
const struct rpc_program rquota_program_v2 = { "rquota2", RQUOTA_PROGRAM, 2, version2, COUNT_OF(version2), .run = NULL };
/* clang-format on */
