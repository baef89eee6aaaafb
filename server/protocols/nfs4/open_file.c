/* The first half of OPEN: finding or making the file. */
#include "server/protocols/nfs4/opening.h"

enum {
	RACES_MAX = 4
};

/* An OPEN that makes nothing still reports the directory's change attribute. */
static uint32_t find_existing(struct opening *opening)
{
	struct compound *compound = opening->compound;
	struct ops_change *change = &opening->directory_change;
	uint32_t status = nfs4_find(compound, opening->args->name, &opening->file);

	if (!status)
		status = nfs4_status(ops_place_change_attribute(
			&compound->request, &compound->current, &change->change_before));
	change->change_after = change->change_before;
	change->has_before = true;
	return status;
}

static uint32_t make(struct opening *opening, enum ops_if_exists if_exists)
{
	struct making making = {
		.name = opening->args->name,
		.what = { FSAL_REGULAR, .if_exists = if_exists,
			  .verifier = opening->args->verifier },
		.attrs = &opening->args->attrs,
		.made = &opening->file,
	};

	/* Once the file is made, it is too late for "try later". */
	if (!lease_has_room(opening->client->lease, RESOURCE_OPENS))
		return NFS4ERR_DELAY;
	ops_place_release(&opening->file);

	uint32_t status = nfs4_make(opening->compound, &making);

	opening->is_new = !status;
	opening->directory_change = making.change;
	opening->attrset = making.attrset;
	return status;
}

/* The client sets the times afterwards, once it is told that the verifier is kept in them. */
static uint32_t make_exclusively(struct opening *opening)
{
	struct compound *compound = opening->compound;
	const struct bitmap4 *given = &opening->args->attrs.mask;
	uint32_t status = nfs4_verify_directory(compound, &compound->current, EXPORT_TO_CHANGE);

	if (status)
		return status;

	struct bitmap4 supported = nfs4_supported_attrs(compound, &compound->current);
	struct bitmap4 allowed = nfs4_exclusive_attrs(&supported);

	if (!bitmap4_is_within(given, &allowed))
		return bitmap4_is_within(given, &supported) ? NFS4ERR_INVAL : NFS4ERR_ATTRNOTSUPP;
	status = make(opening, OPS_REUSE_IF_VERIFIED);
	bitmap4_add(&opening->attrset, FATTR4_TIME_ACCESS);
	bitmap4_add(&opening->attrset, FATTR4_TIME_MODIFY);
	return status;
}

/* Of the attributes for a file that exists already, only a size of 0 counts (RFC 7530, 16.16.5). */
static uint32_t note_truncation(struct opening *opening)
{
	struct new_attributes attributes;
	uint32_t status =
		nfs4_read_new_attributes(opening->compound, &opening->file, &opening->args->attrs,
					 FSAL_REGULAR, &attributes);

	opening->truncates = attributes.attr.fields & FSAL_SET_SIZE && !attributes.attr.size;
	opening->attrset = (struct bitmap4){ 0 };
	if (opening->truncates)
		bitmap4_add(&opening->attrset, FATTR4_SIZE);
	nfs4_release_new_attributes(&attributes);
	return status;
}

/*
 * It looks first, since opening a file that exists needs no right to change its directory. A call
 * that was cut off while making the file goes on with that, and does not truncate another's.
 */
static uint32_t find_or_make(struct opening *opening)
{
	bool was_making =
		intent_earlier(opening->compound->rpc->intent, STEP_NAMES) != STEP_NOT_BEGUN;

	for (int race = 0; race < RACES_MAX; race++) {
		uint32_t status = was_making && !race ? NFS4ERR_NOENT : find_existing(opening);

		if (status != NFS4ERR_NOENT)
			return status || was_making ? status : note_truncation(opening);
		status = make(opening, OPS_FAIL);
		if (status != NFS4ERR_EXIST)
			return status;
	}
	return NFS4ERR_DELAY;
}

static uint32_t follow_claim(struct opening *opening)
{
	const struct open4args *args = opening->args;

	if (!claims_by_name(args)) {
		ops_place_copy(&opening->file, &opening->compound->current);
		return args->create && args->claim != CLAIM_PREVIOUS ? NFS4ERR_INVAL : NFS4_OK;
	}
	if (!args->create || args->claim != CLAIM_NULL)
		return find_existing(opening);
	if (args->createmode == UNCHECKED4)
		return find_or_make(opening);
	return args->createmode == GUARDED4 ? make(opening, OPS_FAIL) : make_exclusively(opening);
}

/* Linux opens a device or a FIFO by itself only after NFS4ERR_SYMLINK (RFC 7530, 16.16.6). */
uint32_t nfs4_find_file_to_open(struct opening *opening)
{
	struct ops_place *file = &opening->file;
	uint32_t status = follow_claim(opening);

	if (!status)
		status = nfs4_verify(opening->compound, file, EXPORT_TO_READ);
	if (status)
		return status;
	if (attr_of(file)->type != FSAL_REGULAR)
		return attr_of(file)->type == FSAL_DIRECTORY ? NFS4ERR_ISDIR : NFS4ERR_SYMLINK;
	return opening->request.share.access & SHARE_WRITE
		       ? nfs4_verify(opening->compound, file, EXPORT_TO_CHANGE)
		       : NFS4_OK;
}
