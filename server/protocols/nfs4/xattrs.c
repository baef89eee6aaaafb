/* Extended attributes: RFC 8276. A pseudo directory has none. */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/handlers.h"

enum {
	LISTING_OVERHEAD = 4 * XDR_UNIT /* the cookie, the number of names, and `eof` */
};

uint32_t nfs4_getxattr(struct compound *compound, const struct span *args)
{
	uint8_t *value =
		(uint8_t *)rpc_payload(compound->rpc, 0) + xdr_getpos(compound->reply) + XDR_UNIT;
	size_t length = nfs4_take_payload(compound, FSAL_XATTR_SIZE_MAX);
	uint32_t status = compound->current.pseudo_path
				  ? NFS4ERR_NOXATTR
				  : nfs4_verify(compound, &compound->current, EXPORT_TO_READ);

	if (!status)
		status = nfs4_status(ops_get_xattr(&compound->request, &compound->current.object,
						   span_bytes(*args), value, &length));
	if (!status)
		xdr_put_span(compound->reply, (struct span){ value, (uint32_t)length });
	return status;
}

/* A cookie is the number of names that have been given. */
static uint32_t put_names(XDR *reply, const char *names, size_t length, uint64_t cookie,
			  uint32_t room)
{
	uint32_t position = xdr_getpos(reply);
	uint64_t next = 0;
	size_t at = 0;

	xdr_unused(reply, 3);
	for (; at < length; at += strlen(names + at) + 1, next++) {
		struct span name = span_of(names + at);

		if (next < cookie)
			continue;
		if (XDR_UNIT + xdr_padded(name.length) > room)
			break;
		room -= XDR_UNIT + xdr_padded(name.length);
		xdr_put_span(reply, name);
	}
	if (next < cookie || (next == cookie && at < length))
		return next < cookie ? NFS4ERR_BAD_COOKIE : NFS4ERR_TOOSMALL;
	xdr_put32_at(reply, position + XDR_UNIT, (uint32_t)next);
	xdr_put32_at(reply, position + 2 * XDR_UNIT, (uint32_t)(next - cookie));
	xdr_put32(reply, at == length);
	return NFS4_OK;
}

uint32_t nfs4_listxattrs(struct compound *compound, const struct listxattrs4args *args)
{
	uint32_t count = at_most(nfs4_take_payload(compound, args->maxcount),
				 nfs4_room_in_session(compound));
	uint32_t status = nfs4_verify(compound, &compound->current, EXPORT_TO_READ);
	size_t length = 0;

	if (status || count < LISTING_OVERHEAD)
		return status ? status : NFS4ERR_TOOSMALL;

	char *names = must_malloc(FSAL_XATTR_SIZE_MAX);

	if (!compound->current.pseudo_path)
		status = nfs4_status(ops_list_xattrs(&compound->request, &compound->current.object,
						     names, &length));
	if (!status)
		status = put_names(compound->reply, names, length, args->cookie,
				   count - LISTING_OVERHEAD);
	free(names);
	return status;
}

static uint32_t change(struct compound *compound, enum fsal_xattr_action action, struct span name,
		       struct span value)
{
	struct ops_object *object = &compound->current.object;
	struct ops_change changed;
	uint32_t status = nfs4_verify(compound, &compound->current, EXPORT_TO_CHANGE);

	if (!status)
		status = nfs4_status(ops_set_xattr(&compound->request, object, action,
						   span_bytes(name), span_bytes(value), &changed));
	if (status)
		return status;
	nfs4_put_change_info(compound, &changed);
	return nfs4_sync(compound, object);
}

uint32_t nfs4_setxattr(struct compound *compound, const struct setxattr4args *args)
{
	static const enum fsal_xattr_action actions[] = {
		[SETXATTR4_EITHER] = FSAL_XATTR_SET,
		[SETXATTR4_CREATE] = FSAL_XATTR_CREATE,
		[SETXATTR4_REPLACE] = FSAL_XATTR_REPLACE,
	};

	return args->option < COUNT_OF(actions)
		       ? change(compound, actions[args->option], args->key, args->value)
		       : NFS4ERR_INVAL;
}

uint32_t nfs4_removexattr(struct compound *compound, const struct span *args)
{
	return change(compound, FSAL_XATTR_REMOVE, *args, (struct span){ 0 });
}
