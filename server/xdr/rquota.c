#include "server/xdr/rquota.h"

bool xdr_getquota_args(XDR *xdr, struct getquota_args *args)
{
	args->type = RQUOTA_USER;
	return xdr_span(xdr, &args->path, RQ_PATHLEN) && xdr_uint32_t(xdr, &args->id);
}

bool xdr_ext_getquota_args(XDR *xdr, struct getquota_args *args)
{
	return xdr_span(xdr, &args->path, RQ_PATHLEN) && xdr_uint32_t(xdr, &args->type) &&
	       xdr_uint32_t(xdr, &args->id);
}

bool xdr_getquota_rslt(XDR *xdr, struct getquota_rslt *res)
{
	if (!xdr_uint32_t(xdr, &res->status))
		return false;
	return res->status != Q_OK ||
	       (xdr_uint32_t(xdr, &res->bsize) && xdr_flag(xdr, &res->active) &&
		xdr_uint32_t(xdr, &res->bhardlimit) && xdr_uint32_t(xdr, &res->bsoftlimit) &&
		xdr_uint32_t(xdr, &res->curblocks) && xdr_uint32_t(xdr, &res->fhardlimit) &&
		xdr_uint32_t(xdr, &res->fsoftlimit) && xdr_uint32_t(xdr, &res->curfiles) &&
		xdr_uint32_t(xdr, &res->btimeleft) && xdr_uint32_t(xdr, &res->ftimeleft));
}
