/* From stateids and client ids to what they name: RFC 7530, 9.1.4, and RFC 8881, 8.2. */
#include "server/protocols/nfs4/compound.h"

static bool has_other(const struct stateid4 *stateid, uint32_t word)
{
	return stateid->other[0] == word && stateid->other[1] == word && stateid->other[2] == word;
}

static bool is_special(const struct stateid4 *stateid)
{
	return has_other(stateid, 0) || has_other(stateid, UINT32_MAX);
}

/* Both are for I/O without an open. Only the second may read past share reservations. */
static bool is_anonymous(const struct stateid4 *stateid)
{
	return stateid->seqid == 0 && has_other(stateid, 0);
}

static bool is_bypass(const struct stateid4 *stateid)
{
	return stateid->seqid == UINT32_MAX && has_other(stateid, UINT32_MAX);
}

static const struct stateid4 *resolve(const struct compound *compound,
				      const struct stateid4 *stateid)
{
	bool means_current =
		compound->minor_version && stateid->seqid == 1 && has_other(stateid, 0);

	return means_current ? &compound->current_stateid : stateid;
}

static bool belongs_to_others(const struct compound *compound, const struct lease *lease)
{
	struct nfs4_client *client = nfs4_client_numbered(compound->server, lease_number(lease));
	bool is_others = client && !(nfs4_client_is_visible(client, compound->rpc) &&
				     nfs4_may_use_without_session(client, compound->rpc));

	nfs4_client_release(client);
	return is_others;
}

static uint32_t check_lease(const struct compound *compound, const struct holding *holding,
			    uint32_t number)
{
	if (compound->client)
		return holding && holding->lease == compound->client->lease ? NFS4_OK
									    : NFS4ERR_BAD_STATEID;
	if (!holding)
		return lease_number_has_ended(state_of(compound), number) ? NFS4ERR_EXPIRED
									  : NFS4ERR_BAD_STATEID;
	if (lease_identity(holding->lease)->minor_version ||
	    belongs_to_others(compound, holding->lease))
		return NFS4ERR_BAD_STATEID;
	return lease_renew(holding->lease) ? NFS4_OK : NFS4ERR_EXPIRED;
}

uint32_t nfs4_find_holding(struct compound *compound, const struct stateid4 *stateid,
			   unsigned kinds, struct holding **holding)
{
	stateid = resolve(compound, stateid);
	*holding = NULL;
	if (is_special(stateid))
		return NFS4ERR_BAD_STATEID;
	if (stateid->other[0] != compound->server->boot)
		return compound->minor_version ? NFS4ERR_BAD_STATEID : NFS4ERR_STALE_STATEID;

	struct holding *found = holding_find(state_of(compound), key_of(stateid));
	uint32_t status = check_lease(compound, found, stateid->other[1]);

	if (!status && !(found && found->kind & kinds))
		status = NFS4ERR_BAD_STATEID;
	if (status)
		holding_release(found);
	else
		*holding = found;
	return status;
}

static uint32_t check_status(const struct compound *compound, const struct holding *holding)
{
	if (holding->status == HOLDING_REVOKED && holding->kind == HOLDING_LOCKS)
		return NFS4ERR_ADMIN_REVOKED;
	if (holding->status == HOLDING_REVOKED && compound->minor_version)
		return NFS4ERR_DELEG_REVOKED;
	return holding->status == HOLDING_IN_FORCE ? NFS4_OK : NFS4ERR_BAD_STATEID;
}

/* `place` may be NULL, if any file will do. */
uint32_t nfs4_check_holding(const struct compound *compound, const struct holding *holding,
			    const struct stateid4 *stateid, const struct ops_place *place)
{
	uint32_t seqid = resolve(compound, stateid)->seqid;
	int32_t ahead = (int32_t)(seqid - holding->seqid);
	uint32_t status = check_status(compound, holding);

	if (status)
		return status;
	if (place) {
		if (place->pseudo_path)
			return NFS4ERR_BAD_STATEID;

		struct fsal_inode inode = ops_inode(&place->object);

		if (!holding_is_on(holding, &inode))
			return NFS4ERR_BAD_STATEID;
	}
	if (!ahead || (!seqid && compound->minor_version) || nfs4_resumes(compound))
		return NFS4_OK;
	return ahead > 0 ? NFS4ERR_BAD_STATEID : NFS4ERR_OLD_STATEID;
}

static uint32_t check_shares(const struct compound *compound, const struct ops_place *place,
			     unsigned access, const struct holding *own)
{
	struct fsal_inode inode = ops_inode(&place->object);
	enum fsal_error error =
		opens_allow(state_of(compound), &inode, access, own, compound->rpc->nowait);

	return error == FSAL_EXIST ? NFS4ERR_LOCKED : nfs4_status(error);
}

static uint32_t check_without_open(const struct compound *compound, const struct ops_place *place,
				   unsigned access)
{
	struct fsal_inode inode = ops_inode(&place->object);

	return state_open_must_wait(state_of(compound), &inode, false)
		       ? NFS4ERR_GRACE
		       : check_shares(compound, place, access, NULL);
}

/* A client reads the rest of a page that it writes, so an open for writing allows reading too. */
static uint32_t check_access(const struct compound *compound, const struct ops_place *place,
			     const struct holding *holding, unsigned access)
{
	const struct holding *open = holding->open ? holding->open : holding;

	if (open->owner && !open->owner->confirmed)
		return NFS4ERR_BAD_STATEID;
	if (open->access & access)
		return NFS4_OK;
	return access == SHARE_READ ? check_shares(compound, place, access, open)
				    : NFS4ERR_OPENMODE;
}

uint32_t nfs4_verify_io(struct compound *compound, struct ops_place *place,
			const struct stateid4 *stateid, unsigned access)
{
	uint32_t status = nfs4_verify_file(
		compound, place, access == SHARE_WRITE ? EXPORT_TO_CHANGE : EXPORT_TO_READ);

	if (status || (is_bypass(stateid) && access == SHARE_READ))
		return status;
	if (is_anonymous(stateid) || is_bypass(stateid))
		return check_without_open(compound, place, access);
	holding_release(compound->holding);
	status = nfs4_find_holding(compound, stateid,
				   HOLDING_OPEN | HOLDING_LOCKS | HOLDING_DELEGATION,
				   &compound->holding);
	if (status)
		return status;
	compound->request.lease = compound->holding->lease;
	status = nfs4_check_holding(compound, compound->holding, stateid, place);
	return status ? status : check_access(compound, place, compound->holding, access);
}

void nfs4_put_stateid(struct compound *compound, struct stateid stateid)
{
	compound->current_stateid = nfs4_wire_stateid(compound->server, stateid);
	xdr_stateid4(compound->reply, &compound->current_stateid);
}

/* With a session, the client id in an operation's arguments is ignored (RFC 8881, 18.10.3). */
uint32_t nfs4_find_client(struct compound *compound, uint64_t clientid, struct nfs4_client **client)
{
	if (compound->client) {
		nfs4_client_hold(compound->client);
		*client = compound->client;
		return NFS4_OK;
	}
	*client = nfs4_client_with_id(compound->server, compound->rpc, clientid, 0);
	if (*client && (*client)->confirmed_at &&
	    nfs4_may_use_without_session(*client, compound->rpc) && lease_renew((*client)->lease))
		return NFS4_OK;
	nfs4_client_release(*client);
	*client = NULL;
	return clientid >> 32 == compound->server->boot &&
			       lease_number_has_ended(state_of(compound), (uint32_t)clientid)
		       ? NFS4ERR_EXPIRED
		       : NFS4ERR_STALE_CLIENTID;
}
