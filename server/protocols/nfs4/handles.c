/* The operations that move the current file handle, and those that tell how to authenticate. */
#include "server/protocols/nfs4/handlers.h"

/* Some operations either report a wrong flavor themselves, or must not (RFC 8881, 2.6.3.1.1). */
static bool next_takes_any_flavor(const struct compound *compound)
{
	uint32_t position = xdr_getpos(compound->args);
	uint32_t next = OP_PUTFH;

	if (compound->running.index + 1 < compound->count)
		xdr_uint32_t(compound->args, &next);
	xdr_setpos(compound->args, position);
	return next == OP_PUTFH || next == OP_PUTROOTFH || next == OP_PUTPUBFH ||
	       next == OP_RESTOREFH || next == OP_LOOKUP || next == OP_LOOKUPP ||
	       next == OP_SECINFO || next == OP_SECINFO_NO_NAME;
}

/* This logs the refusal. */
static uint32_t refuse_flavor(struct compound *compound, struct ops_place *place)
{
	enum fsal_error error = ops_check(&compound->request, &place->object, EXPORT_TO_READ);

	return error == FSAL_ACCES ? NFS4ERR_WRONGSEC : nfs4_status(error);
}

/* Makes the place current if all is well, and releases it otherwise. */
static uint32_t go_to(struct compound *compound, uint32_t status, struct ops_place *place,
		      bool is_put)
{
	if (!status && !allows_flavor(place) && !(is_put && next_takes_any_flavor(compound)))
		status = refuse_flavor(compound, place);
	if (status)
		ops_place_release(place);
	else
		nfs4_set_current(compound, place);
	return status;
}

uint32_t nfs4_putfh(struct compound *compound, const struct span *args)
{
	struct ops_place place;

	ops_place_init(&place);
	return go_to(
		compound,
		nfs4_status(ops_place_of_handle(&compound->request, span_bytes(*args), &place)),
		&place, true);
}

uint32_t nfs4_putrootfh(struct compound *compound, const struct nothing *args)
{
	struct ops_place root;

	(void)args;
	ops_place_init(&root);
	return go_to(compound, nfs4_status(ops_place_root(&compound->request, &root)), &root, true);
}

uint32_t nfs4_getfh(struct compound *compound, const struct nothing *args)
{
	const struct handle *handle = &compound->current.object.handle;

	(void)args;
	xdr_put_span(compound->reply, (struct span){ handle->bytes, handle->length });
	return NFS4_OK;
}

/* The file may be changed through the other place, so the copy reads its attributes afresh. */
static void copy_place(struct ops_place *to, const struct ops_place *from)
{
	ops_place_copy(to, from);
	to->object.has_attr = to->pseudo_path != NULL;
}

uint32_t nfs4_savefh(struct compound *compound, const struct nothing *args)
{
	(void)args;
	ops_place_release(&compound->saved);
	copy_place(&compound->saved, &compound->current);
	compound->saved_stateid = compound->current_stateid;
	return NFS4_OK;
}

uint32_t nfs4_restorefh(struct compound *compound, const struct nothing *args)
{
	struct ops_place place;

	(void)args;
	if (!has_handle(&compound->saved))
		return compound->minor_version ? NFS4ERR_NOFILEHANDLE : NFS4ERR_RESTOREFH;
	copy_place(&place, &compound->saved);

	uint32_t status = go_to(compound, NFS4_OK, &place, true);

	if (!status)
		compound->current_stateid = compound->saved_stateid;
	return status;
}

uint32_t nfs4_lookup(struct compound *compound, const struct span *args)
{
	struct ops_place found;

	ops_place_init(&found);
	return go_to(compound, nfs4_find(compound, *args, &found), &found, false);
}

static uint32_t find_parent(struct compound *compound, struct ops_place *parent)
{
	struct ops_place *directory = &compound->current;
	uint32_t status = nfs4_verify_directory(compound, directory, EXPORT_TO_PROBE);

	if (status == NFS4ERR_NOTDIR && attr_of(directory)->type == FSAL_SYMLINK)
		return NFS4ERR_SYMLINK;
	return status ? status
		      : nfs4_status(ops_place_parent(&compound->request, directory, parent));
}

uint32_t nfs4_lookupp(struct compound *compound, const struct nothing *args)
{
	struct ops_place parent;

	(void)args;
	ops_place_init(&parent);
	return go_to(compound,
		     allows_flavor(&compound->current) ? find_parent(compound, &parent)
						       : NFS4ERR_WRONGSEC,
		     &parent, false);
}

/* Kerberos is named by its mechanism, 1.2.840.113554.1.2.2, a quality of 0, and the service. */
static void put_flavor(XDR *reply, enum export_flavor flavor)
{
	xdr_put32(reply, export_is_kerberos(flavor) ? RPCSEC_GSS : nfs_flavor_number(flavor));
	if (!export_is_kerberos(flavor))
		return;
	xdr_put_span(reply, span_of("\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"));
	xdr_put32(reply, 0);
	xdr_put32(reply, 1 + flavor - EXPORT_KRB5);
}

/* A pseudo directory admits every flavor that the server has. */
static const struct export_options *options_at(const struct compound *compound,
					       const struct ops_place *place)
{
	static const struct export_options usual = {
		.flavors = { EXPORT_AUTH_SYS, EXPORT_AUTH_NONE }, .flavor_count = 2
	};
	static const struct export_options all = { .flavors = { EXPORT_AUTH_SYS, EXPORT_KRB5P,
								EXPORT_KRB5I, EXPORT_KRB5,
								EXPORT_AUTH_NONE },
						   .flavor_count = EXPORT_FLAVORS };

	if (!place->pseudo_path)
		return &place->object.grant.options;
	return exports_protections(compound->server->config.exports) & EXPORT_HAS_KERBEROS ? &all
											   : &usual;
}

/* Encodes the place's flavors unless `status` is an error, and releases the place. */
static uint32_t put_flavors(struct compound *compound, uint32_t status, struct ops_place *place)
{
	const struct export_options *options = options_at(compound, place);
	uint32_t count = status ? 0 : options->flavor_count;

	xdr_put32(compound->reply, count);
	for (uint32_t i = 0; i < count; i++)
		put_flavor(compound->reply, options->flavors[i]);
	ops_place_release(place);

	/* From 4.1 on, this uses the current file handle up (RFC 8881, 2.6.3.1.1.8). */
	if (!status && compound->minor_version)
		nfs4_set_current(compound, place);
	return status;
}

/* A caller with the wrong flavor may not look names up, and is told of the directory's own. */
uint32_t nfs4_secinfo(struct compound *compound, const struct span *args)
{
	struct ops_place found;

	if (!allows_flavor(&compound->current)) {
		ops_place_copy(&found, &compound->current);
		return put_flavors(compound, NFS4_OK, &found);
	}
	ops_place_init(&found);

	uint32_t status = nfs4_find(compound, *args, &found);

	return put_flavors(compound, status == NFS4ERR_SYMLINK ? NFS4ERR_NOTDIR : status, &found);
}

uint32_t nfs4_secinfo_no_name(struct compound *compound, const struct word *args)
{
	struct ops_place place;

	if (args->value == SECINFO_STYLE4_CURRENT_FH) {
		ops_place_copy(&place, &compound->current);
		return put_flavors(compound, NFS4_OK, &place);
	}
	ops_place_init(&place);
	return put_flavors(compound,
			   args->value == SECINFO_STYLE4_PARENT ? find_parent(compound, &place)
								: NFS4ERR_INVAL,
			   &place);
}
