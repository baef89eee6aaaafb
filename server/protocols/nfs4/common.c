/* Steps that many operations take. */
#include <string.h>

#include "server/base/disks.h"
#include "server/protocols/nfs4/compound.h"

uint32_t nfs4_status(enum fsal_error error)
{
	static const uint16_t statuses[] = {
		[FSAL_OK] = NFS4_OK,
		[FSAL_WOULD_BLOCK] = STATUS_WOULD_BLOCK,
		[FSAL_OTHER_VOLUME] = NFS4ERR_SERVERFAULT,
		[FSAL_ACCES] = NFS4ERR_ACCESS,
		[FSAL_BAD_HANDLE] = NFS4ERR_BADHANDLE,
		[FSAL_NODEV] = NFS4ERR_NXIO,
		[FSAL_TRY_LATER] = NFS4ERR_DELAY,
		[FSAL_BAD_COOKIE] = NFS4ERR_BAD_COOKIE,
		[FSAL_DQUOT] = NFS4ERR_DQUOT,
		[FSAL_EXIST] = NFS4ERR_EXIST,
		[FSAL_FBIG] = NFS4ERR_FBIG,
		[FSAL_INVAL] = NFS4ERR_INVAL,
		[FSAL_IO] = NFS4ERR_IO,
		[FSAL_ISDIR] = NFS4ERR_ISDIR,
		[FSAL_MLINK] = NFS4ERR_MLINK,
		[FSAL_NAMETOOLONG] = NFS4ERR_NAMETOOLONG,
		[FSAL_NOENT] = NFS4ERR_NOENT,
		[FSAL_NOSPC] = NFS4ERR_NOSPC,
		[FSAL_NOTDIR] = NFS4ERR_NOTDIR,
		[FSAL_NOTEMPTY] = NFS4ERR_NOTEMPTY,
		[FSAL_NOTSUPP] = NFS4ERR_NOTSUPP,
		[FSAL_NOXATTR] = NFS4ERR_NOXATTR,
		[FSAL_NXIO] = NFS4ERR_NXIO,
		[FSAL_PERM] = NFS4ERR_PERM,
		[FSAL_ROFS] = NFS4ERR_ROFS,
		[FSAL_STALE] = NFS4ERR_STALE,
		[FSAL_XATTR2BIG] = NFS4ERR_XATTR2BIG,
		[FSAL_XDEV] = NFS4ERR_XDEV,
	};

	return statuses[error];
}

/* A COMPOUND may go from disk to disk, and the thread pool has to know which one it waits for. */
static bool may_touch(struct compound *compound, const struct location *location)
{
	const struct export_caller *caller = &compound->request.caller;
	uint64_t disk = handles_disk_of(location);

	/* A client has one session for all its mounts, and a hung disk must not get every slot. */
	if (compound->is_short_of_slots && !caller->nowait && disk_is_silent(disk))
		return false;

	/* From here on the call may change something, and then must not be turned away. */
	compound->is_short_of_slots &= caller->nowait;
	if (caller->nowait || !caller->move || disk == compound->disk)
		return true;
	compound->disk = disk;
	return caller->move(caller->call, disk);
}

uint32_t nfs4_verify(struct compound *compound, struct ops_place *place,
		     enum export_purpose purpose)
{
	if (place->pseudo_path)
		return purpose == EXPORT_TO_CHANGE ? NFS4ERR_ROFS : NFS4_OK;
	if (!may_touch(compound, &place->object.location))
		return NFS4ERR_DELAY;
	return nfs4_status(ops_verify(&compound->request, &place->object, purpose));
}

uint32_t nfs4_verify_directory(struct compound *compound, struct ops_place *place,
			       enum export_purpose purpose)
{
	uint32_t status = nfs4_verify(compound, place, purpose);

	return status || attr_of(place)->type == FSAL_DIRECTORY ? status : NFS4ERR_NOTDIR;
}

uint32_t nfs4_verify_file(struct compound *compound, struct ops_place *place,
			  enum export_purpose purpose)
{
	uint32_t status = place->pseudo_path ? NFS4_OK : nfs4_verify(compound, place, purpose);
	enum fsal_type type = status ? FSAL_REGULAR : attr_of(place)->type;

	if (type == FSAL_REGULAR || type == FSAL_DIRECTORY)
		return type == FSAL_REGULAR ? status : NFS4ERR_ISDIR;
	if (!compound->minor_version)
		return NFS4ERR_INVAL;
	return type == FSAL_SYMLINK ? NFS4ERR_SYMLINK : NFS4ERR_WRONG_TYPE;
}

/* Any other bytes are allowed, UTF-8 or not, as in version 3. */
uint32_t nfs4_check_name(struct span name)
{
	if (!name.length || name.length > FSAL_NAME_MAX)
		return name.length ? NFS4ERR_NAMETOOLONG : NFS4ERR_INVAL;
	if (memchr(name.data, '/', name.length) || memchr(name.data, '\0', name.length) ||
	    (name.length <= 2 && memcmp(name.data, "..", name.length) == 0))
		return NFS4ERR_BADNAME;
	return NFS4_OK;
}

uint32_t nfs4_find(struct compound *compound, struct span name, struct ops_place *found)
{
	struct ops_place *directory = &compound->current;

	if (!directory->pseudo_path && !directory->object.grant.readable)
		return NFS4ERR_WRONGSEC;

	uint32_t status = nfs4_verify_directory(compound, directory, EXPORT_TO_READ);

	if (status == NFS4ERR_NOTDIR && attr_of(directory)->type == FSAL_SYMLINK)
		return NFS4ERR_SYMLINK;
	if (!status)
		status = nfs4_check_name(name);
	return status ? status
		      : nfs4_status(ops_place_lookup(&compound->request, directory,
						     span_bytes(name), found));
}

void nfs4_set_current(struct compound *compound, struct ops_place *place)
{
	ops_place_release(&compound->current);
	compound->current = *place;
	compound->current_stateid = (struct stateid4){ 0 };
	ops_place_init(place);
}

uint32_t nfs4_take_payload(struct compound *compound, uint32_t wanted)
{
	uint32_t taken = at_most(wanted, compound->payload_left);

	compound->payload_left -= xdr_padded(taken);
	return taken;
}

uint32_t nfs4_room_in_session(const struct compound *compound)
{
	uint32_t used = xdr_getpos(compound->reply);

	return used < compound->reply_limit ? compound->reply_limit - used : 0;
}

void nfs4_put_change_info(const struct compound *compound, const struct ops_change *change)
{
	xdr_change_info4(compound->reply,
			 &(struct change_info4){ change->has_before, change->change_before,
						 change->change_after });
}
