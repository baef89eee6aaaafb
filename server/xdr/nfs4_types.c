/* The basic types of NFS version 4. */
#include "server/xdr/nfs4.h"

enum {
	BITMAP_WORDS_MAX = 1024
};

bool bitmap4_take_first(struct bitmap4 *bitmap, unsigned *bit)
{
	for (unsigned i = 0; i < BITMAP4_WORDS; i++) {
		if (!bitmap->words[i])
			continue;
		*bit = 32 * i + (unsigned)__builtin_ctz(bitmap->words[i]);
		bitmap4_remove(bitmap, *bit);
		return true;
	}
	return false;
}

struct bitmap4 bitmap4_common(const struct bitmap4 *a, const struct bitmap4 *b)
{
	struct bitmap4 common = { 0 };

	for (unsigned i = 0; i < BITMAP4_WORDS; i++)
		common.words[i] = a->words[i] & b->words[i];
	return common;
}

bool bitmap4_is_within(const struct bitmap4 *bitmap, const struct bitmap4 *allowed)
{
	for (unsigned i = 0; i < BITMAP4_WORDS; i++)
		if (bitmap->words[i] & ~allowed->words[i])
			return false;
	return !bitmap->has_more;
}

bool xdr_bitmap4(XDR *xdr, struct bitmap4 *bitmap)
{
	uint32_t count = BITMAP4_WORDS;

	if (xdr->x_op == XDR_DECODE)
		*bitmap = (struct bitmap4){ 0 };
	while (count && !bitmap->words[count - 1])
		count--;
	if (!xdr_uint32_t(xdr, &count) || count > BITMAP_WORDS_MAX)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t beyond = 0;

		if (!xdr_uint32_t(xdr, i < BITMAP4_WORDS ? &bitmap->words[i] : &beyond))
			return false;
		if (beyond)
			bitmap->has_more = true;
	}
	return true;
}

bool xdr_fattr4(XDR *xdr, struct fattr4 *attr)
{
	return xdr_bitmap4(xdr, &attr->mask) && xdr_span(xdr, &attr->values, UINT32_MAX);
}

bool xdr_stateid4(XDR *xdr, struct stateid4 *stateid)
{
	return xdr_uint32_t(xdr, &stateid->seqid) && xdr_uint32_t(xdr, &stateid->other[0]) &&
	       xdr_uint32_t(xdr, &stateid->other[1]) && xdr_uint32_t(xdr, &stateid->other[2]);
}

bool xdr_sessionid4(XDR *xdr, struct sessionid4 *id)
{
	return xdr_uint64_t(xdr, &id->halves[0]) && xdr_uint64_t(xdr, &id->halves[1]);
}

bool xdr_state_owner4(XDR *xdr, struct state_owner4 *owner)
{
	return xdr_uint64_t(xdr, &owner->clientid) &&
	       xdr_span(xdr, &owner->owner, NFS4_OPAQUE_LIMIT);
}

bool xdr_change_info4(XDR *xdr, struct change_info4 *info)
{
	return xdr_flag(xdr, &info->atomic) && xdr_uint64_t(xdr, &info->before) &&
	       xdr_uint64_t(xdr, &info->after);
}

/* Nanoseconds that are out of range stay so, also where a long has 32 bits. */
bool xdr_nfstime4(XDR *xdr, struct timespec *time)
{
	int64_t seconds = time->tv_sec;
	uint32_t nseconds = (uint32_t)time->tv_nsec;

	if (!xdr_int64_t(xdr, &seconds) || !xdr_uint32_t(xdr, &nseconds))
		return false;
	*time = (struct timespec){ (time_t)seconds,
				   nseconds < INT32_MAX ? (long)nseconds : INT32_MAX };
	return true;
}

bool xdr_nfsace4(XDR *xdr, struct nfsace4 *ace)
{
	return xdr_uint32_t(xdr, &ace->type) && xdr_uint32_t(xdr, &ace->flag) &&
	       xdr_uint32_t(xdr, &ace->access_mask) && xdr_span(xdr, &ace->who, NFS4_OPAQUE_LIMIT);
}

bool xdr_channel_attrs4(XDR *xdr, struct channel_attrs4 *attrs)
{
	uint32_t rdma_ird;

	return xdr_uint32_t(xdr, &attrs->headerpadsize) &&
	       xdr_uint32_t(xdr, &attrs->maxrequestsize) &&
	       xdr_uint32_t(xdr, &attrs->maxresponsesize) &&
	       xdr_uint32_t(xdr, &attrs->maxresponsesize_cached) &&
	       xdr_uint32_t(xdr, &attrs->maxoperations) && xdr_uint32_t(xdr, &attrs->maxrequests) &&
	       xdr_words(xdr, &rdma_ird, &(uint32_t){ 0 }, 1);
}

bool xdr_nfs_fh4(XDR *xdr, struct span *handle)
{
	return xdr_span(xdr, handle, NFS4_FHSIZE);
}

/* It has no limit here, because a name that is too long has a status of its own. */
bool xdr_component4(XDR *xdr, struct span *name)
{
	return xdr_span(xdr, name, UINT32_MAX);
}

bool xdr_compound4args(XDR *xdr, struct compound4args *args)
{
	return xdr_span(xdr, &args->tag, NFS4_OPAQUE_LIMIT) &&
	       xdr_uint32_t(xdr, &args->minorversion) && xdr_uint32_t(xdr, &args->count);
}
