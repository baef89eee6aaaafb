/* OPEN: RFC 7530, 16.16, and RFC 8881, 18.16. */
#include "server/base/clock.h"
#include "server/protocols/nfs4/handlers.h"
#include "server/protocols/nfs4/opening.h"

/*
 * A client must say RECLAIM_COMPLETE before it opens anything. Some Linux versions forget that
 * after they have lost a lease, so it is insisted on only for this long.
 */
#define RECLAIM_COMPLETE_WAIT (5 * NS_PER_SECOND)

static bool is_valid(const struct compound *compound, const struct open4args *args)
{
	uint32_t wants =
		compound->minor_version ? OPEN4_SHARE_WANT_MASK | OPEN4_SHARE_WANT_WHEN_MASK : 0;

	if (!compound->minor_version &&
	    (args->claim > CLAIM_DELEGATE_PREV || args->createmode == EXCLUSIVE4_1))
		return false;
	return args->share_access & OPEN4_SHARE_BOTH &&
	       !(args->share_access & ~(OPEN4_SHARE_BOTH | wants)) &&
	       (args->share_access & OPEN4_SHARE_WANT_MASK) <= OPEN4_SHARE_WANT_CANCEL &&
	       args->share_deny <= OPEN4_SHARE_BOTH;
}

static bool claims_by_delegation(const struct open4args *args)
{
	return args->claim == CLAIM_DELEGATE_CUR || args->claim == CLAIM_DELEG_CUR_FH;
}

static bool opens_anew(const struct open4args *args)
{
	return args->claim != CLAIM_PREVIOUS && !claims_by_delegation(args);
}

/* Version 4.0 cannot say that it has finished reclaiming, but clients open nothing new before. */
static uint32_t check_reclaims_are_complete(const struct opening *opening)
{
	const struct nfs4_client *client = opening->client;

	if (!opens_anew(opening->args))
		return NFS4_OK;
	if (!opening->compound->minor_version)
		lease_complete_reclaim(client->lease);
	else if (!client->has_completed_reclaim &&
		 clock_now() < client->confirmed_at + RECLAIM_COMPLETE_WAIT)
		return NFS4ERR_GRACE;
	return NFS4_OK;
}

/* Nobody can reclaim a file that has just been made. */
static bool must_wait(const struct opening *opening)
{
	const struct open_request *request = &opening->request;

	return opens_anew(opening->args) && !opening->is_new && !nfs4_resumes(opening->compound) &&
	       state_open_must_wait(state_of(opening->compound), &request->inode,
				    request->share.deny);
}

static uint32_t check_delegation(struct opening *opening)
{
	const struct stateid4 *stateid = &opening->args->delegate_stateid;
	struct compound *compound = opening->compound;
	uint32_t status =
		nfs4_find_holding(compound, stateid, HOLDING_DELEGATION, &compound->holding);

	if (!status && compound->holding->lease != opening->client->lease)
		status = NFS4ERR_BAD_STATEID;
	return status ? status
		      : nfs4_check_holding(compound, compound->holding, stateid, &opening->file);
}

/* A program that has a file open keeps it whatever its mode becomes, and so does one that made it.
 */
static uint32_t check_rights(struct opening *opening)
{
	const struct open4args *args = opening->args;
	bool was_open =
		opening->is_new || args->claim == CLAIM_PREVIOUS || claims_by_delegation(args);

	return nfs4_status(ops_may_open(&opening->compound->request, &opening->file.object,
					opening->request.share.access, was_open));
}

static enum fsal_error truncate_file(struct opening *opening)
{
	const struct ops_request *request = &opening->compound->request;
	struct ops_change unused;
	enum fsal_error error =
		ops_setattr(request, &opening->file.object,
			    &(struct fsal_new_attr){ .fields = FSAL_SET_SIZE }, &unused);

	return error ? error : ops_sync(request, &opening->file.object);
}

static enum fsal_error before_grant(void *context)
{
	struct opening *opening = context;
	enum fsal_error error = opening->truncates ? truncate_file(opening) : FSAL_OK;

	if (!error)
		nfs4_begin_state_change(opening->compound);
	return error;
}

static uint32_t grant(struct opening *opening, struct stateid *stateid)
{
	struct open_request *request = &opening->request;
	const struct intent *intent = opening->compound->rpc->intent;
	bool reclaims = opening->args->claim == CLAIM_PREVIOUS;

	request->inode = ops_inode(&opening->file.object);
	request->file = &opening->file.object.file;
	request->handle = ops_handle_bytes(&opening->file.object);
	request->call = intent ? intent->id + opening->compound->running.index : 0;
	request->export_path = handles_path_of(&opening->file.object.location);
	request->before_grant = before_grant;
	request->context = opening;
	request->is_new = opening->is_new;
	if (opening->truncates && !(request->share.access & SHARE_WRITE))
		return NFS4ERR_INVAL;
	if (must_wait(opening))
		return NFS4ERR_GRACE;

	/* In version 4.0, macOS also reclaims when the server has not restarted. */
	if (reclaims && lease_phase(opening->client->lease) != LEASE_MAY_RECLAIM)
		return !opening->client->has_completed_reclaim && open_is_held(request, stateid)
			       ? NFS4_OK
			       : NFS4ERR_NO_GRACE;

	enum fsal_error error = open_grant(request, stateid);

	/* The holder of a write delegation may have written before it gave that back. */
	if (!error && opening->compound->server->config.always_delegates)
		fsal_refresh(request->file);
	if (error == FSAL_EXIST)
		return reclaims ? NFS4ERR_RECLAIM_CONFLICT : NFS4ERR_SHARE_DENIED;
	return nfs4_status(error);
}

/* With a delegation, the client takes it that the name leads to the file until it is recalled. */
static bool still_has_name(struct opening *opening)
{
	const struct location *opened = &opening->file.object.location;
	struct ops_place found;

	if (!claims_by_name(opening->args))
		return !opening->file.object.pin;
	ops_place_init(&found);

	bool same = !nfs4_find(opening->compound, opening->args->name, &found) &&
		    !found.pseudo_path && fsal_same_id(&found.object.location.id, &opened->id);

	ops_place_release(&found);
	return same;
}

/* Returns NULL or a holding to release. */
static struct holding *delegate(struct opening *opening)
{
	const struct open4args *args = opening->args;
	struct ops_object *file = &opening->file.object;

	if (nfs4_resumes(opening->compound)) {
		delegation_withdraw(&opening->request);
		return NULL;
	}
	if ((args->claim != CLAIM_NULL && args->claim != CLAIM_FH) ||
	    !opening->request.owner->confirmed ||
	    (args->share_access & OPEN4_SHARE_WANT_MASK) >= OPEN4_SHARE_WANT_NO_DELEG ||
	    !delegations_are_possible(state_of(opening->compound), file->location.files) ||
	    !nfs4_can_call_back(opening->client))
		return NULL;

	struct holding *delegation = delegation_grant(
		&opening->request, (struct lock_notice){ &file->handle, sizeof(file->handle) });

	if (!delegation || still_has_name(opening))
		return delegation;
	holding_end(delegation);
	holding_release(delegation);
	return NULL;
}

static void put_no_delegation(XDR *reply, uint32_t want)
{
	xdr_put32(reply, want ? OPEN_DELEGATE_NONE_EXT : OPEN_DELEGATE_NONE);
	if (want >= OPEN4_SHARE_WANT_NO_DELEG) {
		xdr_put32(reply,
			  want == OPEN4_SHARE_WANT_CANCEL ? WND4_CANCELLED : WND4_NOT_WANTED);
	} else if (want) {
		xdr_put32(reply, WND4_RESOURCE);
		xdr_put32(reply, false); /* the client will not be told when one can be had */
	}
}

/*
 * The holder may keep no written bytes after a close, so others find the data here. The empty ACE
 * lets none of its users skip ACCESS.
 */
static void put_delegation(const struct compound *compound, const struct holding *delegation)
{
	const uint32_t limit_by_size = 1;
	struct stateid4 stateid = nfs4_wire_stateid(compound->server, holding_stateid(delegation));
	bool for_writing = delegation->access & SHARE_WRITE;
	XDR *reply = compound->reply;

	xdr_put32(reply, for_writing ? OPEN_DELEGATE_WRITE : OPEN_DELEGATE_READ);
	xdr_stateid4(reply, &stateid);
	xdr_put32(reply, false); /* it is not being recalled */
	if (for_writing) {
		xdr_put32(reply, limit_by_size);
		xdr_put64(reply, 0);
	}
	xdr_nfsace4(reply, &(struct nfsace4){ 0 });
}

static void put_result(struct opening *opening, struct stateid stateid)
{
	struct compound *compound = opening->compound;
	struct holding *delegation = delegate(opening);

	nfs4_set_current(compound, &opening->file);
	nfs4_put_stateid(compound, stateid);
	nfs4_put_change_info(compound, &opening->directory_change);
	xdr_put32(compound->reply,
		  OPEN4_RESULT_LOCKTYPE_POSIX |
			  (opening->request.owner->confirmed ? 0 : OPEN4_RESULT_CONFIRM) |
			  (compound->minor_version && nfs4_can_call_back(opening->client)
				   ? OPEN4_RESULT_MAY_NOTIFY_LOCK
				   : 0));
	xdr_bitmap4(compound->reply, &opening->attrset);
	if (delegation)
		put_delegation(compound, delegation);
	else
		put_no_delegation(compound->reply,
				  opening->args->share_access & OPEN4_SHARE_WANT_MASK);
	holding_release(delegation);
}

static uint32_t open_file(struct compound *compound, void *context)
{
	struct opening *opening = context;
	const struct open4args *args = opening->args;
	struct lease_owner *owner = opening->request.owner;
	struct stateid stateid;
	uint32_t status =
		is_valid(compound, args) ? check_reclaims_are_complete(opening) : NFS4ERR_INVAL;

	/* Delegations do not outlive their client. */
	if (!status && (args->claim == CLAIM_DELEGATE_PREV || args->claim == CLAIM_DELEG_PREV_FH))
		status = NFS4ERR_NOTSUPP;
	if (!status)
		status = nfs4_find_file_to_open(opening);
	if (!status && claims_by_delegation(args))
		status = check_delegation(opening);
	if (!status)
		status = check_rights(opening);
	if (!status)
		status = grant(opening, &stateid);
	if (status)
		return status;

	/* RFC 7530, 16.18.5. */
	if (args->claim == CLAIM_PREVIOUS)
		owner->confirmed = true;
	if (!owner->confirmed)
		owner->unconfirmed_open = stateid.key;
	nfs4_client_note_export(opening->client, handles_export_of(&opening->file.object.location));
	put_result(opening, stateid);
	return NFS4_OK;
}

uint32_t nfs4_open(struct compound *compound, const struct open4args *args)
{
	struct opening opening = { compound, args,
				   .request.share = { args->share_access & OPEN4_SHARE_BOTH,
						      args->share_deny } };
	uint32_t status = nfs4_find_client(compound, args->owner.clientid, &opening.client);

	if (status)
		return status;
	ops_place_init(&opening.file);
	compound->request.lease = opening.client->lease;
	opening.request.owner = owner_get(opening.client->lease,
					  (struct owner_name){ HOLDING_OPEN, args->owner.owner.data,
							       args->owner.owner.length });
	status = opening.request.owner ? nfs4_in_sequence(compound, opening.request.owner,
							  args->seqid, open_file, &opening)
				       : NFS4ERR_DELAY;
	owner_release(opening.request.owner);
	ops_place_release(&opening.file);
	nfs4_client_release(opening.client);
	return status;
}
