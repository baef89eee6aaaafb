#include "server/xdr/nsm.h"

bool xdr_sm_name(XDR *xdr, struct sm_name *args)
{
	return xdr_span(xdr, &args->name, SM_MAXSTRLEN);
}

bool xdr_sm_stat_res(XDR *xdr, struct sm_stat_res *res)
{
	return xdr_uint32_t(xdr, &res->result) && xdr_uint32_t(xdr, &res->state);
}

bool xdr_stat_chge(XDR *xdr, struct stat_chge *args)
{
	return xdr_span(xdr, &args->name, SM_MAXSTRLEN) && xdr_uint32_t(xdr, &args->state);
}
