/* Changing attributes and names. */
#include "server/protocols/nfs4/handlers.h"
#include "server/protocols/nfs4/make.h"

/* The first failure counts, but what has been changed is synced all the same. */
static uint32_t sync_in_turn(struct compound *compound, uint32_t status, struct ops_object *first,
			     struct ops_object *second)
{
	uint32_t synced = nfs4_sync(compound, first);

	if (!synced && second)
		synced = nfs4_sync(compound, second);
	return synced ? synced : status;
}

static uint32_t set_attributes(struct compound *compound, const struct setattr4args *args,
			       struct new_attributes *attributes)
{
	struct ops_place *place = &compound->current;
	uint32_t status = NFS4_OK;
	struct ops_change unused;

	if (bitmap4_has(&args->attrs.mask, FATTR4_MODE_UMASK))
		return NFS4ERR_INVAL;

	/* Otherwise the stateid only tells whose call it is, which version 4.0 has no other way to.
	 */
	if (attributes->attr.fields & FSAL_SET_SIZE)
		status = nfs4_verify_io(compound, place, &args->stateid, SHARE_WRITE);
	else if (!compound->client &&
		 !nfs4_find_holding(compound, &args->stateid, UINT32_MAX, &compound->holding))
		compound->request.lease = compound->holding->lease;
	if (!status)
		status = nfs4_status(ops_setattr(&compound->request, &place->object,
						 &attributes->attr, &unused));
	return status ? status : nfs4_apply_acl(compound, place, attributes);
}

uint32_t nfs4_setattr(struct compound *compound, const struct setattr4args *args)
{
	struct ops_place *place = &compound->current;
	struct new_attributes attributes;
	uint32_t status = nfs4_verify(compound, place, EXPORT_TO_CHANGE);

	if (status)
		return status;
	status = nfs4_read_new_attributes(compound, place, &args->attrs, attr_of(place)->type,
					  &attributes);
	if (!status)
		status = set_attributes(compound, args, &attributes);
	nfs4_release_new_attributes(&attributes);
	xdr_bitmap4(compound->reply, &attributes.mask);
	return sync_in_turn(compound, status, &place->object, NULL);
}

/* As in version 3, only root's choice of an owner is applied. */
static struct bitmap4 attributes_set(const struct new_attributes *attributes,
				     const struct fsal_attr *made)
{
	struct bitmap4 set = attributes->mask;

	if (made->uid != attributes->attr.uid)
		bitmap4_remove(&set, FATTR4_OWNER);
	if (made->gid != attributes->attr.gid)
		bitmap4_remove(&set, FATTR4_OWNER_GROUP);
	return set;
}

uint32_t nfs4_make(struct compound *compound, struct making *making)
{
	struct ops_place *directory = &compound->current;
	struct new_attributes attributes;
	uint32_t status = nfs4_verify_directory(compound, directory, EXPORT_TO_CHANGE);

	if (!status)
		status = nfs4_check_name(making->name);
	if (status)
		return status;
	status = nfs4_read_new_attributes(compound, directory, making->attrs, making->what.type,
					  &attributes);
	making->what.attr = attributes.attr;
	making->what.umask = attributes.umask;
	if (!ops_shows_acls(&directory->object))
		making->what.attr.mode &= ~attributes.umask;
	if (!status)
		status = nfs4_status(ops_make(&compound->request, &directory->object,
					      span_bytes(making->name), &making->what,
					      &making->made->object, &making->change));
	if (!status) {
		making->attrset = attributes_set(&attributes, attr_of(making->made));
		if (nfs4_apply_acl(compound, making->made, &attributes) != NFS4_OK)
			bitmap4_remove(&making->attrset, FATTR4_ACL);
	}
	nfs4_release_new_attributes(&attributes);
	return sync_in_turn(compound, status, &directory->object, &making->made->object);
}

uint32_t nfs4_create(struct compound *compound, const struct create4args *args)
{
	static const enum fsal_type types[] = {
		[NF4DIR] = FSAL_DIRECTORY,   [NF4BLK] = FSAL_BLOCK_DEVICE,
		[NF4CHR] = FSAL_CHAR_DEVICE, [NF4LNK] = FSAL_SYMLINK,
		[NF4SOCK] = FSAL_SOCKET,     [NF4FIFO] = FSAL_FIFO,
	};
	struct ops_place made;

	if (args->type < NF4DIR || args->type > NF4FIFO)
		return NFS4ERR_BADTYPE;

	struct making making = {
		.name = args->name,
		.what = { types[args->type], .target = span_bytes(args->linkdata),
			  .device = { args->major, args->minor } },
		.attrs = &args->attrs,
		.made = &made,
	};

	ops_place_init(&made);

	uint32_t status = nfs4_make(compound, &making);

	nfs4_put_change_info(compound, &making.change);
	xdr_bitmap4(compound->reply, &making.attrset);
	if (!status)
		nfs4_set_current(compound, &made);
	ops_place_release(&made);
	return status;
}

/* One operation removes both files and directories. */
uint32_t nfs4_remove(struct compound *compound, const struct span *args)
{
	struct ops_object *directory = &compound->current.object;
	struct ops_change change;
	uint32_t status = nfs4_verify_directory(compound, &compound->current, EXPORT_TO_CHANGE);

	if (!status)
		status = nfs4_check_name(*args);
	if (status)
		return status;

	enum fsal_error error =
		ops_remove(&compound->request, directory, span_bytes(*args), false, &change);

	if (error == FSAL_ISDIR)
		error = ops_remove(&compound->request, directory, span_bytes(*args), true, &change);
	nfs4_put_change_info(compound, &change);
	return sync_in_turn(compound, nfs4_status(error), directory, NULL);
}

/* The saved place may be on another disk, which the call must not wait for only to fail then. */
static uint32_t verify_both(struct compound *compound)
{
	if (!has_handle(&compound->saved))
		return NFS4ERR_NOFILEHANDLE;

	uint32_t status = nfs4_verify_directory(compound, &compound->current, EXPORT_TO_CHANGE);

	if (!status &&
	    compound->saved.object.location.volume != compound->current.object.location.volume)
		return NFS4ERR_XDEV;
	return status ? status : nfs4_verify(compound, &compound->saved, EXPORT_TO_CHANGE);
}

uint32_t nfs4_rename(struct compound *compound, const struct rename4args *args)
{
	struct ops_object *from = &compound->saved.object;
	struct ops_object *to = &compound->current.object;
	struct ops_change changes[2] = { 0 };
	uint32_t status = verify_both(compound);

	if (!status)
		status = nfs4_check_name(args->oldname);
	if (!status)
		status = nfs4_check_name(args->newname);
	if (status)
		return status;
	status = nfs4_status(ops_rename(&compound->request, from, span_bytes(args->oldname), to,
					span_bytes(args->newname), changes));
	nfs4_put_change_info(compound, &changes[0]);
	nfs4_put_change_info(compound, &changes[1]);
	return sync_in_turn(compound, status, to, from);
}

uint32_t nfs4_link(struct compound *compound, const struct span *args)
{
	struct ops_object *file = &compound->saved.object;
	struct ops_object *directory = &compound->current.object;
	struct ops_change change = { 0 };
	uint32_t status = verify_both(compound);

	if (!status && file->file.attr.type == FSAL_DIRECTORY)
		status = NFS4ERR_ISDIR;
	if (!status)
		status = nfs4_check_name(*args);
	if (status)
		return status;
	status = nfs4_status(
		ops_link(&compound->request, file, directory, span_bytes(*args), &change));
	nfs4_put_change_info(compound, &change);
	return sync_in_turn(compound, status, file, directory);
}
