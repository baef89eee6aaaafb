/* The arguments of the operations on opens, locks, clients and sessions. */
#include "server/xdr/nfs4.h"

static bool xdr_createhow4(XDR *xdr, struct open4args *args)
{
	if (!xdr_uint32_t(xdr, &args->createmode) || args->createmode > EXCLUSIVE4_1)
		return false;
	return (args->createmode < EXCLUSIVE4 || xdr_uint64_t(xdr, &args->verifier)) &&
	       (args->createmode == EXCLUSIVE4 || xdr_fattr4(xdr, &args->attrs));
}

static bool xdr_open_claim4(XDR *xdr, struct open4args *args)
{
	if (!xdr_uint32_t(xdr, &args->claim))
		return false;
	switch (args->claim) {
	case CLAIM_NULL:
	case CLAIM_DELEGATE_PREV:
		return xdr_component4(xdr, &args->name);
	case CLAIM_PREVIOUS:
		return xdr_uint32_t(xdr, &args->delegate_type);
	case CLAIM_DELEGATE_CUR:
		return xdr_stateid4(xdr, &args->delegate_stateid) &&
		       xdr_component4(xdr, &args->name);
	case CLAIM_DELEG_CUR_FH:
		return xdr_stateid4(xdr, &args->delegate_stateid);
	default:
		return args->claim == CLAIM_FH || args->claim == CLAIM_DELEG_PREV_FH;
	}
}

bool xdr_open4args(XDR *xdr, struct open4args *args)
{
	return xdr_uint32_t(xdr, &args->seqid) && xdr_uint32_t(xdr, &args->share_access) &&
	       xdr_uint32_t(xdr, &args->share_deny) && xdr_state_owner4(xdr, &args->owner) &&
	       xdr_flag(xdr, &args->create) && (!args->create || xdr_createhow4(xdr, args)) &&
	       xdr_open_claim4(xdr, args);
}

bool xdr_close4args(XDR *xdr, struct close4args *args)
{
	return xdr_uint32_t(xdr, &args->seqid) && xdr_stateid4(xdr, &args->stateid);
}

bool xdr_open_confirm4args(XDR *xdr, struct close4args *args)
{
	return xdr_stateid4(xdr, &args->stateid) && xdr_uint32_t(xdr, &args->seqid);
}

bool xdr_open_downgrade4args(XDR *xdr, struct close4args *args)
{
	return xdr_open_confirm4args(xdr, args) && xdr_uint32_t(xdr, &args->share_access) &&
	       xdr_uint32_t(xdr, &args->share_deny);
}

static bool xdr_lock_type4(XDR *xdr, struct lock_range4 *range)
{
	return xdr_uint32_t(xdr, &range->type) && range->type >= READ_LT &&
	       range->type <= WRITEW_LT;
}

static bool xdr_lock_bytes4(XDR *xdr, struct lock_range4 *range)
{
	return xdr_uint64_t(xdr, &range->offset) && xdr_uint64_t(xdr, &range->length);
}

static bool xdr_locker4(XDR *xdr, struct lock4args *args)
{
	return xdr_flag(xdr, &args->new_lock_owner) &&
	       (!args->new_lock_owner || xdr_uint32_t(xdr, &args->open_seqid)) &&
	       xdr_stateid4(xdr, &args->stateid) && xdr_uint32_t(xdr, &args->lock_seqid) &&
	       (!args->new_lock_owner || xdr_state_owner4(xdr, &args->owner));
}

bool xdr_lock4args(XDR *xdr, struct lock4args *args)
{
	return xdr_lock_type4(xdr, &args->range) && xdr_flag(xdr, &args->reclaim) &&
	       xdr_lock_bytes4(xdr, &args->range) && xdr_locker4(xdr, args);
}

bool xdr_lockt4args(XDR *xdr, struct lockt4args *args)
{
	return xdr_lock_type4(xdr, &args->range) && xdr_lock_bytes4(xdr, &args->range) &&
	       xdr_state_owner4(xdr, &args->owner);
}

bool xdr_locku4args(XDR *xdr, struct locku4args *args)
{
	return xdr_lock_type4(xdr, &args->range) && xdr_uint32_t(xdr, &args->seqid) &&
	       xdr_stateid4(xdr, &args->stateid) && xdr_lock_bytes4(xdr, &args->range);
}

bool xdr_test_stateid4args(XDR *xdr, struct test_stateid4args *args)
{
	return xdr_array_in_place(xdr, &args->stateids, STATEID4_SIZE, UINT16_MAX);
}

bool xdr_clientid4args(XDR *xdr, struct clientid4args *args)
{
	return xdr_uint64_t(xdr, &args->clientid);
}

static bool xdr_client_owner4(XDR *xdr, struct client_owner4 *client)
{
	return xdr_uint64_t(xdr, &client->verifier) &&
	       xdr_span(xdr, &client->id, NFS4_OPAQUE_LIMIT);
}

bool xdr_setclientid4args(XDR *xdr, struct setclientid4args *args)
{
	return xdr_client_owner4(xdr, &args->client) && xdr_uint32_t(xdr, &args->cb_program) &&
	       xdr_span(xdr, &args->cb_netid, NFS4_OPAQUE_LIMIT) &&
	       xdr_span(xdr, &args->cb_address, NFS4_OPAQUE_LIMIT) &&
	       xdr_uint32_t(xdr, &args->callback_ident);
}

bool xdr_setclientid_confirm4args(XDR *xdr, struct setclientid_confirm4args *args)
{
	return xdr_uint64_t(xdr, &args->clientid) && xdr_uint64_t(xdr, &args->verifier);
}

static bool xdr_ignored_strings(XDR *xdr, uint32_t count)
{
	while (count--)
		if (!xdr_span(xdr, &(struct span){ 0 }, UINT32_MAX))
			return false;
	return true;
}

static bool xdr_implementation_id4(XDR *xdr)
{
	uint32_t count = 0;

	return xdr_uint32_t(xdr, &count) && count <= 1 &&
	       (!count || (xdr_ignored_strings(xdr, 2) && xdr_unused(xdr, 3)));
}

/* SP4_SSV is refused, so nothing that follows it has to be decoded. */
bool xdr_exchange_id4args(XDR *xdr, struct exchange_id4args *args)
{
	return xdr_client_owner4(xdr, &args->client) && xdr_uint32_t(xdr, &args->flags) &&
	       xdr_uint32_t(xdr, &args->state_protect) && args->state_protect <= SP4_SSV &&
	       (args->state_protect != SP4_MACH_CRED ||
		(xdr_bitmap4(xdr, &(struct bitmap4){ 0 }) &&
		 xdr_bitmap4(xdr, &(struct bitmap4){ 0 }))) &&
	       (args->state_protect == SP4_SSV || xdr_implementation_id4(xdr));
}

static bool decode_callback_sec_parms4(XDR *xdr, struct rpc_auth *credential)
{
	struct authsys ignored;

	if (!xdr_uint32_t(xdr, &credential->flavor))
		return false;
	if (credential->flavor == RPCSEC_GSS)
		return xdr_unused(xdr, 1) && xdr_ignored_strings(xdr, 2);

	uint32_t start = xdr_getpos(xdr);

	credential->body.data = xdr_inline(xdr, 0);
	if (credential->flavor != AUTH_NONE &&
	    (credential->flavor != AUTH_SYS || !xdr_authsys(xdr, &ignored)))
		return false;
	credential->body.length = xdr_getpos(xdr) - start;
	return true;
}

bool xdr_backchannel_ctl4args(XDR *xdr, struct backchannel_ctl4args *args)
{
	uint32_t count = args->has_credential;

	if (!xdr_uint32_t(xdr, &args->cb_program) || !xdr_uint32_t(xdr, &count))
		return false;
	if (xdr->x_op == XDR_ENCODE)
		return !count || (xdr_put32(xdr, args->credential.flavor) &&
				  xdr_opaque(xdr, (char *)args->credential.body.data,
					     args->credential.body.length));
	while (count--) {
		struct rpc_auth credential = { 0 };

		if (!decode_callback_sec_parms4(xdr, &credential))
			return false;
		if (!args->has_credential && credential.flavor != RPCSEC_GSS) {
			args->has_credential = true;
			args->credential = credential;
		}
	}
	return true;
}

bool xdr_create_session4args(XDR *xdr, struct create_session4args *args)
{
	return xdr_uint64_t(xdr, &args->clientid) && xdr_uint32_t(xdr, &args->sequence) &&
	       xdr_uint32_t(xdr, &args->flags) && xdr_channel_attrs4(xdr, &args->fore) &&
	       xdr_channel_attrs4(xdr, &args->back) &&
	       xdr_backchannel_ctl4args(xdr, &args->callback);
}

bool xdr_bind_conn_to_session4args(XDR *xdr, struct bind_conn_to_session4args *args)
{
	return xdr_sessionid4(xdr, &args->sessionid) && xdr_uint32_t(xdr, &args->dir) &&
	       xdr_flag(xdr, &args->use_rdma);
}

bool xdr_sequence4args(XDR *xdr, struct sequence4args *args)
{
	return xdr_sessionid4(xdr, &args->sessionid) && xdr_uint32_t(xdr, &args->sequenceid) &&
	       xdr_uint32_t(xdr, &args->slotid) && xdr_uint32_t(xdr, &args->highest_slotid) &&
	       xdr_flag(xdr, &args->cachethis);
}

bool xdr_set_ssv4args(XDR *xdr, struct set_ssv4args *args)
{
	return xdr_span(xdr, &args->ssv, UINT32_MAX) && xdr_span(xdr, &args->digest, UINT32_MAX);
}

bool xdr_reclaim_complete4args(XDR *xdr, struct reclaim_complete4args *args)
{
	return xdr_flag(xdr, &args->one_fs);
}
