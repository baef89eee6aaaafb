#include "server/protocols/nfs4/operations.h"

#include <assert.h>
#include <string.h>

#include "server/protocols/nfs4/attributes.h"
#include "server/protocols/nfs4/handlers.h"

enum {
	DENIED_SIZE = 8 * XDR_UNIT + NFS4_OPAQUE_LIMIT,
	OPEN_SIZE = 2 * STATEID4_SIZE + CHANGE_INFO4_SIZE + BITMAP4_SIZE + 10 * XDR_UNIT,
	SECINFO_SIZE = (1 + 7 * EXPORT_FLAVORS) * XDR_UNIT,
	CLIENT_ADDRESS_SIZE = 24 * XDR_UNIT,
	EXCHANGE_ID_SIZE = 30 * XDR_UNIT,
};

static void plan_getattr(const void *args, struct operation_plan *plan)
{
	if (bitmap4_has(args, FATTR4_ACL))
		plan->payload = ACL4_SIZE;
}

static void plan_open(const void *args, struct operation_plan *plan)
{
	if (((const struct open4args *)args)->create)
		plan->flags |= SYNCS;
}

static void plan_read(const void *args, struct operation_plan *plan)
{
	plan->payload = ((const struct read4args *)args)->count;
}

static void plan_readdir(const void *args, struct operation_plan *plan)
{
	plan->payload = ((const struct readdir4args *)args)->maxcount;
}

static void plan_write(const void *args, struct operation_plan *plan)
{
	if (((const struct write4args *)args)->stable != UNSTABLE4)
		plan->flags |= SYNCS;
}

static void plan_test_stateid(const void *args, struct operation_plan *plan)
{
	plan->payload = ((const struct test_stateid4args *)args)->stateids.length / STATEID4_SIZE *
			XDR_UNIT;
}

static void plan_getxattr(const void *args, struct operation_plan *plan)
{
	(void)args;
	plan->payload = FSAL_XATTR_SIZE_MAX;
}

static void plan_listxattrs(const void *args, struct operation_plan *plan)
{
	plan->payload = ((const struct listxattrs4args *)args)->maxcount;
}

/* The start of a row. The compiler checks that the handler and the codec take this type. */
#define ROW(text, args, codec, function) \
	.name = #text, .decode = (xdr_codec *)xdr_##codec, \
	.handler = (operation_handler *)nfs4_##function, \
	.args_size = sizeof(struct args) + 0 * sizeof(nfs4_##function(NULL, (struct args *)0) + \
						      xdr_##codec(NULL, (struct args *)0))

static_assert(sizeof(struct open4args) <= OPERATION_ARGS_MAX, "the largest arguments");

const struct operation nfs4_operations[OPERATION_NUMBERS] = {
	[0] = { .name = "illegal" },
	[OP_ACCESS] = { ROW(access, word, word, check_access), 2 * XDR_UNIT,
			.flags = NEEDS_HANDLE | QUICK },
	[OP_CLOSE] = { ROW(close, close4args, close4args, close), STATEID4_SIZE,
		       .flags = NEEDS_HANDLE | CHANGES_STATE },
	[OP_COMMIT] = { ROW(commit, commit4args, commit4args, commit), 2 * XDR_UNIT,
			.flags = NEEDS_HANDLE | SYNCS },
	[OP_CREATE] = { ROW(create, create4args, create4args, create),
			CHANGE_INFO4_SIZE + BITMAP4_SIZE,
			.flags = NEEDS_HANDLE | CHANGES_NAMES | SYNCS },
	[OP_DELEGPURGE] = { .name = "delegpurge" },
	[OP_DELEGRETURN] = { ROW(delegreturn, stateid4, stateid4, delegreturn), 0,
			     .flags = NEEDS_HANDLE | CHANGES_STATE },
	[OP_GETATTR] = { ROW(getattr, bitmap4, bitmap4, getattr), ATTRIBUTES_SIZE,
			 .flags = NEEDS_HANDLE | QUICK, plan_getattr },
	[OP_GETFH] = { ROW(getfh, nothing, nothing, getfh), XDR_UNIT + HANDLE_MAX,
		       .flags = NEEDS_HANDLE | QUICK },
	[OP_LINK] = { ROW(link, span, component4, link), CHANGE_INFO4_SIZE,
		      .flags = NEEDS_HANDLE | CHANGES_NAMES | SYNCS },
	[OP_LOCK] = { ROW(lock, lock4args, lock4args, lock), DENIED_SIZE,
		      .flags = NEEDS_HANDLE | CHANGES_STATE },
	[OP_LOCKT] = { ROW(lockt, lockt4args, lockt4args, lockt), DENIED_SIZE,
		       .flags = NEEDS_HANDLE },
	[OP_LOCKU] = { ROW(locku, locku4args, locku4args, locku), STATEID4_SIZE,
		       .flags = NEEDS_HANDLE | CHANGES_STATE },
	[OP_LOOKUP] = { ROW(lookup, span, component4, lookup), 0, .flags = NEEDS_HANDLE | QUICK },
	[OP_LOOKUPP] = { ROW(lookupp, nothing, nothing, lookupp), 0, .flags = NEEDS_HANDLE },
	[OP_NVERIFY] = { ROW(nverify, fattr4, fattr4, nverify_attrs), 0, .flags = NEEDS_HANDLE },
	[OP_OPEN] = { ROW(open, open4args, open4args, open), OPEN_SIZE,
		      .flags = NEEDS_HANDLE | CHANGES_STATE, plan_open },
	[OP_OPENATTR] = { .name = "openattr" },
	[OP_OPEN_CONFIRM] = { ROW(open_confirm, close4args, open_confirm4args, open_confirm),
			      STATEID4_SIZE, .flags = NEEDS_HANDLE | CHANGES_STATE | ONLY_IN_4_0 },
	[OP_OPEN_DOWNGRADE] = { ROW(open_downgrade, close4args, open_downgrade4args,
				    open_downgrade),
				STATEID4_SIZE, .flags = NEEDS_HANDLE | CHANGES_STATE },
	[OP_PUTFH] = { ROW(putfh, span, nfs_fh4, putfh), 0, .flags = QUICK },
	[OP_PUTPUBFH] = { ROW(putpubfh, nothing, nothing, putrootfh), 0, .flags = SLOW },
	[OP_PUTROOTFH] = { ROW(putrootfh, nothing, nothing, putrootfh), 0, .flags = SLOW },
	[OP_READ] = { ROW(read, read4args, read4args, read), 3 * XDR_UNIT,
		      .flags = NEEDS_HANDLE | QUICK, plan_read },
	[OP_READDIR] = { ROW(readdir, readdir4args, readdir4args, readdir), 0,
			 .flags = NEEDS_HANDLE | SLOW, plan_readdir },
	[OP_READLINK] = { ROW(readlink, nothing, nothing, readlink), XDR_UNIT + FSAL_PATH_MAX,
			  .flags = NEEDS_HANDLE },
	[OP_REMOVE] = { ROW(remove, span, component4, remove), CHANGE_INFO4_SIZE,
			.flags = NEEDS_HANDLE | CHANGES_NAMES | SYNCS },
	[OP_RENAME] = { ROW(rename, rename4args, rename4args, rename), 2 * CHANGE_INFO4_SIZE,
			.flags = NEEDS_HANDLE | CHANGES_NAMES | SYNCS },
	[OP_RENEW] = { ROW(renew, clientid4args, clientid4args, renew), 0,
		       .flags = QUICK | ONLY_IN_4_0 },
	[OP_RESTOREFH] = { ROW(restorefh, nothing, nothing, restorefh), 0, .flags = QUICK },
	[OP_SAVEFH] = { ROW(savefh, nothing, nothing, savefh), 0, .flags = NEEDS_HANDLE | QUICK },
	[OP_SECINFO] = { ROW(secinfo, span, component4, secinfo), SECINFO_SIZE,
			 .flags = NEEDS_HANDLE },
	[OP_SETATTR] = { ROW(setattr, setattr4args, setattr4args, setattr), BITMAP4_SIZE,
			 .flags = NEEDS_HANDLE | CHANGES_NAMES | SYNCS },
	[OP_SETCLIENTID] = { ROW(setclientid, setclientid4args, setclientid4args, setclientid),
			     CLIENT_ADDRESS_SIZE, .flags = CHANGES_STATE | ONLY_IN_4_0 },
	[OP_SETCLIENTID_CONFIRM] = { ROW(setclientid_confirm, setclientid_confirm4args,
					 setclientid_confirm4args, setclientid_confirm),
				     0, .flags = CHANGES_STATE | ONLY_IN_4_0 },
	[OP_VERIFY] = { ROW(verify, fattr4, fattr4, verify_attrs), 0, .flags = NEEDS_HANDLE },
	[OP_WRITE] = { ROW(write, write4args, write4args, write), 4 * XDR_UNIT,
		       .flags = NEEDS_HANDLE | CHANGES_DATA, plan_write },
	[OP_RELEASE_LOCKOWNER] = { ROW(release_lockowner, state_owner4, state_owner4,
				       release_lockowner),
				   0, .flags = CHANGES_STATE | ONLY_IN_4_0 },
	[OP_BACKCHANNEL_CTL] = { ROW(backchannel_ctl, backchannel_ctl4args, backchannel_ctl4args,
				     backchannel_ctl),
				 0, .flags = CHANGES_STATE },
	[OP_BIND_CONN_TO_SESSION] = { ROW(bind_conn_to_session, bind_conn_to_session4args,
					  bind_conn_to_session4args, bind_conn_to_session),
				      6 * XDR_UNIT, .flags = QUICK | NEEDS_NO_SESSION },
	[OP_EXCHANGE_ID] = { ROW(exchange_id, exchange_id4args, exchange_id4args, exchange_id),
			     EXCHANGE_ID_SIZE, .flags = CHANGES_STATE | NEEDS_NO_SESSION },
	[OP_CREATE_SESSION] = { ROW(create_session, create_session4args, create_session4args,
				    create_session),
				20 * XDR_UNIT, .flags = CHANGES_STATE | NEEDS_NO_SESSION },
	[OP_DESTROY_SESSION] = { ROW(destroy_session, sessionid4, sessionid4, destroy_session), 0,
				 .flags = CHANGES_STATE | NEEDS_NO_SESSION },
	[OP_FREE_STATEID] = { ROW(free_stateid, stateid4, stateid4, free_stateid), 0,
			      .flags = CHANGES_STATE },
	[OP_GET_DIR_DELEGATION] = { .name = "get_dir_delegation" },
	[OP_GETDEVICEINFO] = { .name = "getdeviceinfo" },
	[OP_GETDEVICELIST] = { .name = "getdevicelist" },
	[OP_LAYOUTCOMMIT] = { .name = "layoutcommit" },
	[OP_LAYOUTGET] = { .name = "layoutget" },
	[OP_LAYOUTRETURN] = { .name = "layoutreturn" },
	[OP_SECINFO_NO_NAME] = { ROW(secinfo_no_name, word, word, secinfo_no_name), SECINFO_SIZE,
				 .flags = NEEDS_HANDLE },
	[OP_SEQUENCE] = { ROW(sequence, sequence4args, sequence4args, sequence), 9 * XDR_UNIT,
			  .flags = QUICK | NEEDS_NO_SESSION },
	[OP_SET_SSV] = { ROW(set_ssv, set_ssv4args, set_ssv4args, set_ssv), 0, .flags = QUICK },
	[OP_TEST_STATEID] = { ROW(test_stateid, test_stateid4args, test_stateid4args, test_stateid),
			      XDR_UNIT, .flags = QUICK, plan_test_stateid },
	[OP_WANT_DELEGATION] = { .name = "want_delegation" },
	[OP_DESTROY_CLIENTID] = { ROW(destroy_clientid, clientid4args, clientid4args,
				      destroy_clientid),
				  0, .flags = CHANGES_STATE | NEEDS_NO_SESSION },
	[OP_RECLAIM_COMPLETE] = { ROW(reclaim_complete, reclaim_complete4args,
				      reclaim_complete4args, reclaim_complete),
				  0, .flags = CHANGES_STATE },
	[OP_ALLOCATE] = { ROW(allocate, allocate4args, allocate4args, allocate), 0,
			  .flags = NEEDS_HANDLE | CHANGES_DATA | SLOW },
	[OP_COPY] = { ROW(copy, copy4args, copy4args, copy), 8 * XDR_UNIT,
		      .flags = NEEDS_HANDLE | CHANGES_DATA | SLOW },
	[OP_COPY_NOTIFY] = { .name = "copy_notify" },
	[OP_DEALLOCATE] = { ROW(deallocate, allocate4args, allocate4args, deallocate), 0,
			    .flags = NEEDS_HANDLE | CHANGES_DATA | SLOW },
	[OP_IO_ADVISE] = { .name = "io_advise" },
	[OP_LAYOUTERROR] = { .name = "layouterror" },
	[OP_LAYOUTSTATS] = { .name = "layoutstats" },
	[OP_OFFLOAD_CANCEL] = { .name = "offload_cancel" },
	[OP_OFFLOAD_STATUS] = { .name = "offload_status" },
	[OP_READ_PLUS] = { ROW(read_plus, read4args, read4args, read_plus), 12 * XDR_UNIT,
			   .flags = NEEDS_HANDLE | QUICK, plan_read },
	[OP_SEEK] = { ROW(seek, seek4args, seek4args, seek), 3 * XDR_UNIT, .flags = NEEDS_HANDLE },
	[OP_WRITE_SAME] = { .name = "write_same" },
	[OP_CLONE] = { ROW(clone, clone4args, clone4args, clone), 0,
		       .flags = NEEDS_HANDLE | CHANGES_DATA | SLOW },
	[OP_GETXATTR] = { ROW(getxattr, span, component4, getxattr), 2 * XDR_UNIT,
			  .flags = NEEDS_HANDLE, plan_getxattr },
	[OP_SETXATTR] = { ROW(setxattr, setxattr4args, setxattr4args, setxattr), CHANGE_INFO4_SIZE,
			  .flags = NEEDS_HANDLE | CHANGES_NAMES | SYNCS },
	[OP_LISTXATTRS] = { ROW(listxattrs, listxattrs4args, listxattrs4args, listxattrs), 0,
			    .flags = NEEDS_HANDLE, plan_listxattrs },
	[OP_REMOVEXATTR] = { ROW(removexattr, span, component4, removexattr), CHANGE_INFO4_SIZE,
			     .flags = NEEDS_HANDLE | CHANGES_NAMES | SYNCS },
};

bool nfs4_decode_operation(XDR *xdr, uint32_t minor_version, struct decoded_operation *operation)
{
	static const uint32_t last_of[NFS4_MINOR_VERSIONS] = { OP_RELEASE_LOCKOWNER,
							       OP_RECLAIM_COMPLETE,
							       OP_REMOVEXATTR };

	if (!xdr_uint32_t(xdr, &operation->number))
		return false;
	if (operation->number < OP_ACCESS || operation->number > last_of[minor_version])
		operation->number = 0;

	const struct operation *row = &nfs4_operations[operation->number];

	operation->row = row;
	memset(operation->args, 0, row->args_size);
	if (!operation->number)
		operation->status = NFS4ERR_OP_ILLEGAL;
	else if (!row->decode || (minor_version && row->flags & ONLY_IN_4_0))
		operation->status = NFS4ERR_NOTSUPP;
	else
		operation->status = row->decode(xdr, operation->args) ? NFS4_OK : NFS4ERR_BADXDR;
	return true;
}
