/* The operations that confirm, reduce, end or test what a stateid names. */
#include "server/protocols/nfs4/handlers.h"

struct closing {
	const struct close4args *args;
	struct holding *open; /* NULL if it has been closed */
	uint32_t (*act)(struct compound *compound, const struct closing *closing);
};

/* From 4.1 on, the stateid in the result is the one that is never valid (RFC 8881, 18.2.4). */
static uint32_t put_closed(struct compound *compound, const struct close4args *args)
{
	compound->current_stateid = args->stateid;
	compound->current_stateid.seqid += args->stateid.seqid == UINT32_MAX ? 2 : 1;
	if (compound->minor_version)
		compound->current_stateid = (struct stateid4){ .seqid = UINT32_MAX };
	xdr_stateid4(compound->reply, &compound->current_stateid);
	return NFS4_OK;
}

static bool has_closed_before_kill(const struct compound *compound, const struct closing *closing)
{
	return !closing->open && compound->running.operation == OP_CLOSE && nfs4_resumes(compound);
}

/* The file is not looked for, so that an open can be closed after its file has gone stale. */
static uint32_t check_and_act(struct compound *compound, void *context)
{
	const struct closing *closing = context;
	bool is_confirmation = compound->running.operation == OP_OPEN_CONFIRM;

	if (has_closed_before_kill(compound, closing))
		return put_closed(compound, closing->args);
	if (!closing->open || closing->open->owner->confirmed == is_confirmation)
		return NFS4ERR_BAD_STATEID;

	uint32_t status = nfs4_check_holding(compound, closing->open, &closing->args->stateid,
					     &compound->current);

	if (status)
		return status;
	nfs4_begin_state_change(compound);
	return closing->act(compound, closing);
}

static uint32_t act_on_open(struct compound *compound, struct closing closing)
{
	const struct close4args *args = closing.args;
	uint32_t status = nfs4_find_holding(compound, &args->stateid, HOLDING_OPEN, &closing.open);
	struct lease_owner *closer = NULL;

	if (status == NFS4ERR_BAD_STATEID && !compound->minor_version &&
	    compound->running.operation == OP_CLOSE)
		closer = owner_find_by_close(state_of(compound), key_of(&args->stateid));
	if (!status || closer)
		status = nfs4_in_sequence(compound, closer ? closer : closing.open->owner,
					  args->seqid, check_and_act, &closing);
	else if (has_closed_before_kill(compound, &closing))
		status = put_closed(compound, args);
	owner_release(closer);
	holding_release(closing.open);
	return status;
}

static uint32_t confirm(struct compound *compound, const struct closing *closing)
{
	closing->open->owner->confirmed = true;
	open_confirm(closing->open);
	nfs4_put_stateid(compound, holding_stateid(closing->open));
	return NFS4_OK;
}

uint32_t nfs4_open_confirm(struct compound *compound, const struct close4args *args)
{
	uint32_t status = nfs4_verify_file(compound, &compound->current, EXPORT_TO_PROBE);

	if (status == NFS4ERR_ISDIR || status == NFS4ERR_INVAL)
		return status;
	return act_on_open(compound, (struct closing){ args, .act = confirm });
}

static uint32_t downgrade(struct compound *compound, const struct closing *closing)
{
	uint32_t wants =
		compound->minor_version ? OPEN4_SHARE_WANT_MASK | OPEN4_SHARE_WANT_WHEN_MASK : 0;
	struct lock_share share = { closing->args->share_access & ~wants,
				    closing->args->share_deny };
	bool was_made_before_kill = nfs4_resumes(compound) &&
				    closing->open->access == share.access &&
				    closing->open->deny == share.deny;

	if (!was_made_before_kill && !open_downgrade(closing->open, share))
		return NFS4ERR_INVAL;
	nfs4_put_stateid(compound, holding_stateid(closing->open));
	return NFS4_OK;
}

uint32_t nfs4_open_downgrade(struct compound *compound, const struct close4args *args)
{
	return act_on_open(compound, (struct closing){ args, .act = downgrade });
}

/* After a kill, an owner of version 4.0 has to be found by the stateid that is gone. */
static uint32_t close_open(struct compound *compound, const struct closing *closing)
{
	if (!compound->minor_version) {
		closing->open->owner->closing = holding_stateid(closing->open).key;
		owner_save(closing->open->owner);
	}
	return holding_end(closing->open) ? put_closed(compound, closing->args)
					  : NFS4ERR_BAD_STATEID;
}

uint32_t nfs4_close(struct compound *compound, const struct close4args *args)
{
	return act_on_open(compound, (struct closing){ args, .act = close_open });
}

/* Returning a delegation that was revoked also shows that the client knows of that. */
uint32_t nfs4_delegreturn(struct compound *compound, const struct stateid4 *args)
{
	uint32_t status = nfs4_find_holding(compound, args, HOLDING_DELEGATION, &compound->holding);

	if (status)
		return nfs4_resumes(compound) ? NFS4_OK : status;
	status = nfs4_check_holding(compound, compound->holding, args, &compound->current);
	if (!status)
		nfs4_begin_state_change(compound);
	if (!status || (!compound->minor_version && compound->holding->status == HOLDING_REVOKED))
		holding_end(compound->holding);
	return status;
}

uint32_t nfs4_free_stateid(struct compound *compound, const struct stateid4 *args)
{
	uint32_t status = nfs4_find_holding(compound, args, UINT32_MAX, &compound->holding);
	struct holding *holding = compound->holding;

	if (status)
		return nfs4_resumes(compound) ? NFS4_OK : status;
	status = nfs4_check_holding(compound, holding, args, NULL);
	if (status && holding->status != HOLDING_REVOKED)
		return status;
	nfs4_begin_state_change(compound);
	if (status)
		return holding_end(holding) ? NFS4_OK : NFS4ERR_BAD_STATEID;
	return holding->kind == HOLDING_LOCKS && lease_free_locks(holding) ? NFS4_OK
									   : NFS4ERR_LOCKS_HELD;
}

/* The current stateid has no meaning in the list. */
static uint32_t test(struct compound *compound, const struct stateid4 *stateid)
{
	struct holding *holding = NULL;
	uint32_t status = key_of(stateid)
				  ? nfs4_find_holding(compound, stateid, UINT32_MAX, &holding)
				  : NFS4ERR_BAD_STATEID;

	if (!status)
		status = nfs4_check_holding(compound, holding, stateid, NULL);
	holding_release(holding);
	return status;
}

uint32_t nfs4_test_stateid(struct compound *compound, const struct test_stateid4args *args)
{
	uint32_t count = args->stateids.length / STATEID4_SIZE;
	struct stateid4 stateid;
	XDR list;

	if (nfs4_take_payload(compound, count * XDR_UNIT) < count * XDR_UNIT)
		return NFS4ERR_RESOURCE;
	xdrmem_create(&list, (char *)args->stateids.data, args->stateids.length, XDR_DECODE);
	xdr_put32(compound->reply, count);
	while (xdr_stateid4(&list, &stateid))
		xdr_put32(compound->reply, test(compound, &stateid));
	return NFS4_OK;
}
