/* Byte-range locks. */
#include <string.h>

#include "server/protocols/nfs4/handlers.h"

static struct owner_name name_of(const struct state_owner4 *owner)
{
	return (struct owner_name){ HOLDING_LOCKS, owner->owner.data, owner->owner.length };
}

/* A length of all ones means "to the end". No file has bytes beyond FSAL_LAST_BYTE. */
static uint32_t read_range(const struct lock_range4 *range, struct fsal_lock *lock)
{
	bool to_end = range->length == UINT64_MAX;

	if (!range->length || (!to_end && range->length > UINT64_MAX - range->offset))
		return NFS4ERR_INVAL;
	if (range->offset > FSAL_LAST_BYTE)
		return NFS4ERR_BAD_RANGE;
	*lock = (struct fsal_lock){
		range->type == WRITE_LT || range->type == WRITEW_LT ? FSAL_EXCLUSIVE : FSAL_SHARED,
		range->offset,
		to_end || range->length > FSAL_LAST_BYTE - range->offset
			? FSAL_LAST_BYTE
			: range->offset + range->length - 1,
	};
	return NFS4_OK;
}

static void put_denial(struct compound *compound, const struct lock_conflict *conflict)
{
	const struct fsal_lock *lock = &conflict->lock;
	struct state_owner4 owner = {
		conflict->lease ? (uint64_t)compound->server->boot << 32 | conflict->lease : 0,
		{ conflict->owner, conflict->owner_length },
	};

	xdr_put64(compound->reply, lock->first);
	xdr_put64(compound->reply,
		  lock->last == FSAL_LAST_BYTE ? UINT64_MAX : lock->last - lock->first + 1);
	xdr_put32(compound->reply, lock->type == FSAL_EXCLUSIVE ? WRITE_LT : READ_LT);
	xdr_state_owner4(compound->reply, &owner);
	compound->has_error_body = true;
}

/* Version 4 has no "no locks available", and "try later" would have a program wait for ever. */
static uint32_t status_of(enum lock_status status)
{
	static const uint32_t statuses[] = {
		[LOCK_GRANTED] = NFS4_OK,
		[LOCK_DENIED] = NFS4ERR_DENIED,
		[LOCK_BLOCKED] = NFS4ERR_SERVERFAULT,
		[LOCK_DEADLOCK] = NFS4ERR_SERVERFAULT,
		[LOCK_IN_GRACE] = NFS4ERR_GRACE,
		[LOCK_TRY_LATER] = NFS4ERR_DELAY,
		[LOCK_GONE] = NFS4ERR_BAD_STATEID,
		[LOCK_NO_ROOM] = NFS4ERR_SERVERFAULT,
		[LOCK_READ_ONLY] = NFS4ERR_ROFS,
		[LOCK_FAILED] = NFS4ERR_IO,
	};

	return statuses[status];
}

static uint32_t prepare(struct compound *compound, const struct lock_range4 *range, bool takes,
			struct lock_request *request)
{
	struct ops_object *file = &compound->current.object;
	uint32_t status = read_range(range, &request->lock);
	bool changes = takes && request->lock.type == FSAL_EXCLUSIVE;

	if (!status)
		status = nfs4_verify_file(compound, &compound->current,
					  changes ? EXPORT_TO_CHANGE : EXPORT_TO_READ);
	if (status)
		return status;
	request->inode = ops_inode(file);
	request->handle = ops_handle_bytes(file);
	request->file = &file->file;
	request->export_path = handles_path_of(&file->location);
	return NFS4_OK;
}

struct locking {
	const struct lock4args *args;
	struct holding *named; /* an open, or the owner's locks */
	struct lease_owner *owner;
};

static uint32_t check_lock(struct compound *compound, const struct locking *locking,
			   const struct holding *open, struct lock_request *request)
{
	const struct lock4args *args = locking->args;
	uint32_t status =
		nfs4_check_holding(compound, locking->named, &args->stateid, &compound->current);

	if (!status && !open->owner->confirmed)
		status = NFS4ERR_BAD_STATEID;
	if (!status)
		status = prepare(compound, &args->range, true, request);
	if (status)
		return status;
	if (!(open->access & (request->lock.type == FSAL_EXCLUSIVE ? SHARE_WRITE : SHARE_READ)))
		return NFS4ERR_OPENMODE;
	return args->reclaim && lease_phase(open->lease) != LEASE_MAY_RECLAIM ? NFS4ERR_NO_GRACE
									      : NFS4_OK;
}

/* In version 4.0 a client that waits can only ask again and again. */
static uint32_t take_lock(struct compound *compound, void *context)
{
	const struct locking *locking = context;
	const struct lock4args *args = locking->args;
	struct holding *open = locking->named->open ? locking->named->open : locking->named;
	struct lock_request request = { .reclaim = args->reclaim };
	uint32_t status = check_lock(compound, locking, open, &request);

	if (status)
		return status;

	struct awaited_lock awaited = { .handle = compound->current.object.handle };
	struct lock_notice notice = { &awaited, sizeof(awaited.handle) + locking->owner->length };
	bool waits = compound->minor_version && args->range.type >= READW_LT && !args->reclaim;
	struct lock_conflict conflict;
	struct stateid stateid;

	nfs4_begin_state_change(compound);
	memcpy(awaited.owner, locking->owner->bytes, locking->owner->length);
	status = status_of(lease_lock(open, locking->owner, &request, waits ? &notice : NULL,
				      &conflict, &stateid));
	if (status == NFS4ERR_DENIED && args->reclaim)
		return NFS4ERR_RECLAIM_CONFLICT;
	if (status == NFS4ERR_DENIED)
		put_denial(compound, &conflict);
	else if (!status)
		nfs4_put_stateid(compound, stateid);
	return status;
}

/* This runs in the turn of the open's owner. The lock's owner counts on from the number given. */
static uint32_t take_first_lock(struct compound *compound, void *context)
{
	struct locking *locking = context;
	const struct lock4args *args = locking->args;
	struct lease *lease = locking->named->lease;

	if (!compound->minor_version &&
	    args->owner.clientid != ((uint64_t)compound->server->boot << 32 | lease_number(lease)))
		return args->owner.clientid >> 32 == compound->server->boot
			       ? NFS4ERR_BAD_STATEID
			       : NFS4ERR_STALE_CLIENTID;
	locking->owner = owner_get(lease, name_of(&args->owner));
	if (!locking->owner)
		return NFS4ERR_DELAY;

	uint32_t status = nfs4_in_new_sequence(compound, locking->owner, args->lock_seqid,
					       take_lock, locking);

	owner_release(locking->owner);
	return status;
}

uint32_t nfs4_lock(struct compound *compound, const struct lock4args *args)
{
	uint32_t status = nfs4_find_holding(compound, &args->stateid,
					    args->new_lock_owner ? HOLDING_OPEN : HOLDING_LOCKS,
					    &compound->holding);

	if (status)
		return status;

	struct locking locking = { args, compound->holding, compound->holding->owner };

	if (args->new_lock_owner)
		return nfs4_in_sequence(compound, locking.owner, args->open_seqid, take_first_lock,
					&locking);
	return nfs4_in_sequence(compound, locking.owner, args->lock_seqid, take_lock, &locking);
}

uint32_t nfs4_lockt(struct compound *compound, const struct lockt4args *args)
{
	struct lock_request request = { 0 };
	struct lock_conflict conflict = { 0 };
	struct nfs4_client *client;
	uint32_t status = nfs4_find_client(compound, args->owner.clientid, &client);

	if (!status)
		status = prepare(compound, &args->range, false, &request);
	if (!status)
		status = nfs4_status(ops_prepare_lock(&compound->request, &compound->current.object,
						      OPS_TO_LOCK_SHARED, &request));
	if (!status)
		status = status_of(
			lease_test_lock(client->lease, name_of(&args->owner), &request, &conflict));
	if (status == NFS4ERR_DENIED)
		put_denial(compound, &conflict);
	nfs4_client_release(client);
	return status;
}

static uint32_t unlock(struct compound *compound, void *context)
{
	const struct locku4args *args = context;
	struct fsal_lock range;
	uint32_t status =
		nfs4_check_holding(compound, compound->holding, &args->stateid, &compound->current);

	if (!status)
		status = read_range(&args->range, &range);
	if (status)
		return status;
	nfs4_begin_state_change(compound);
	status = status_of(lease_unlock(compound->holding, &range));
	if (!status)
		nfs4_put_stateid(compound, holding_stateid(compound->holding));
	return status;
}

uint32_t nfs4_locku(struct compound *compound, const struct locku4args *args)
{
	uint32_t status =
		nfs4_find_holding(compound, &args->stateid, HOLDING_LOCKS, &compound->holding);

	return status ? status
		      : nfs4_in_sequence(compound, compound->holding->owner, args->seqid, unlock,
					 (void *)args);
}

uint32_t nfs4_release_lockowner(struct compound *compound, const struct state_owner4 *args)
{
	struct nfs4_client *client;
	uint32_t status = nfs4_find_client(compound, args->clientid, &client);
	struct lease_owner *owner = status ? NULL : owner_find(client->lease, name_of(args));

	if (owner) {
		pthread_mutex_lock(&owner->turn);
		if (lease_free_lock_owner(owner))
			owner->has_seqid = false;
		else
			status = NFS4ERR_LOCKS_HELD;
		owner_save(owner);
		pthread_mutex_unlock(&owner->turn);
	}
	owner_release(owner);
	nfs4_client_release(client);
	return status;
}
