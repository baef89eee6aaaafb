#include "server/xdr/nlm.h"

typedef bool range_codec(XDR *xdr, struct nlm_range *range);

static bool xdr_wide(XDR *xdr, struct nlm_range *range)
{
	return xdr_uint64_t(xdr, &range->offset) && xdr_uint64_t(xdr, &range->length);
}

/* Encodes a range that does not fit in 32 bits as a larger one that runs to the end of the file. */
static bool xdr_narrow(XDR *xdr, struct nlm_range *range)
{
	uint32_t offset = 0;
	uint32_t length = 0;

	if (xdr->x_op == XDR_ENCODE) {
		offset = range->offset < UINT32_MAX ? (uint32_t)range->offset : UINT32_MAX;
		if (range->offset <= UINT32_MAX && range->length <= UINT32_MAX)
			length = (uint32_t)range->length;
	}
	if (!xdr_uint32_t(xdr, &offset) || !xdr_uint32_t(xdr, &length))
		return false;
	if (xdr->x_op == XDR_DECODE)
		*range = (struct nlm_range){ offset, length };
	return true;
}

static bool xdr_cookie(XDR *xdr, struct span *cookie)
{
	return xdr_span(xdr, cookie, NLM_NETOBJ_MAX);
}

static bool xdr_names(XDR *xdr, struct nlm_subject *subject)
{
	return xdr_span(xdr, &subject->caller_name, NLM_STRING_MAX) &&
	       xdr_span(xdr, &subject->handle, NLM_NETOBJ_MAX) &&
	       xdr_span(xdr, &subject->owner, NLM_NETOBJ_MAX);
}

static bool xdr_lock(XDR *xdr, struct nlm_args *args, range_codec *range)
{
	return xdr_names(xdr, &args->subject) && xdr_int32_t(xdr, &args->svid) &&
	       range(xdr, &args->range);
}

static bool testargs(XDR *xdr, struct nlm_args *args, range_codec *range)
{
	return xdr_cookie(xdr, &args->subject.cookie) && xdr_flag(xdr, &args->exclusive) &&
	       xdr_lock(xdr, args, range);
}

static bool cancargs(XDR *xdr, struct nlm_args *args, range_codec *range)
{
	return xdr_cookie(xdr, &args->subject.cookie) && xdr_flag(xdr, &args->block) &&
	       xdr_flag(xdr, &args->exclusive) && xdr_lock(xdr, args, range);
}

static bool lockargs(XDR *xdr, struct nlm_args *args, range_codec *range)
{
	return cancargs(xdr, args, range) && xdr_flag(xdr, &args->reclaim) &&
	       xdr_uint32_t(xdr, &args->state);
}

static bool unlockargs(XDR *xdr, struct nlm_args *args, range_codec *range)
{
	return xdr_cookie(xdr, &args->subject.cookie) && xdr_lock(xdr, args, range);
}

bool xdr_nlm_res(XDR *xdr, struct nlm_res *res)
{
	return xdr_cookie(xdr, &res->cookie) && xdr_uint32_t(xdr, &res->status);
}

static bool testres(XDR *xdr, struct nlm_res *res, range_codec *range)
{
	if (!xdr_nlm_res(xdr, res))
		return false;
	return res->status != LCK_DENIED ||
	       (xdr_flag(xdr, &res->holder.exclusive) && xdr_int32_t(xdr, &res->holder.svid) &&
		xdr_span(xdr, &res->holder.owner, NLM_NETOBJ_MAX) &&
		range(xdr, &res->holder.range));
}

#define IN_BOTH_WIDTHS(name, type, value) \
	bool xdr_nlm_##name(XDR *xdr, struct type *(value)) \
	{ \
		return name(xdr, value, xdr_narrow); \
	} \
	bool xdr_nlm4_##name(XDR *xdr, struct type *(value)) \
	{ \
		return name(xdr, value, xdr_wide); \
	}

IN_BOTH_WIDTHS(testargs, nlm_args, args)
IN_BOTH_WIDTHS(lockargs, nlm_args, args)
IN_BOTH_WIDTHS(cancargs, nlm_args, args)
IN_BOTH_WIDTHS(unlockargs, nlm_args, args)
IN_BOTH_WIDTHS(testres, nlm_res, res)

static bool xdr_share_bits(XDR *xdr, uint32_t *bits)
{
	return xdr_uint32_t(xdr, bits) && *bits <= (NLM_SHARE_READ | NLM_SHARE_WRITE);
}

bool xdr_nlm_shareargs(XDR *xdr, struct nlm_shareargs *args)
{
	return xdr_cookie(xdr, &args->subject.cookie) && xdr_names(xdr, &args->subject) &&
	       xdr_share_bits(xdr, &args->deny) && xdr_share_bits(xdr, &args->access) &&
	       xdr_flag(xdr, &args->reclaim);
}

/* The result ends with a sequence number, which nothing uses. */
bool xdr_nlm_shareres(XDR *xdr, struct nlm_res *res)
{
	return xdr_nlm_res(xdr, res) && xdr_unused(xdr, 1);
}
