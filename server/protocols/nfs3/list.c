/*
 * READDIR and READDIRPLUS. Cookies are the back end's own, and stay good whatever happens to the
 * directory, so the cookie verifier is always zero and never checked.
 */
#include "server/protocols/nfs3/internal.h"

enum {
	ENTRIES_OFFSET = READDIR3RES_SIZE - 2 * XDR_UNIT,
	/* The count covers the result without its status. */
	OVERHEAD = READDIR3RES_SIZE - XDR_UNIT,
	/* About how much more an entry takes in READDIRPLUS than in the kernel's listing. */
	PLUS_FACTOR = 4,
};

struct page {
	struct nfs_call *call;
	struct list_writer writer;
	uint32_t names_room; /* READDIRPLUS's dircount */
	unsigned taken;
};

static struct entry3 entry_for(const struct fsal_listed *listed)
{
	return (struct entry3){ listed->fileid, span_of(listed->name), listed->cookie };
}

static bool add(struct page *page, xdr_codec *codec, void *entry)
{
	bool fits = xdr_list_add(&page->writer, codec, entry);

	page->taken += fits;
	return fits;
}

static bool take_name(void *context, const struct fsal_listed *listed)
{
	struct entry3 entry = entry_for(listed);

	return add(context, (xdr_codec *)xdr_entry3, &entry);
}

static bool take_plus(void *context, const struct fsal_listed *listed)
{
	struct page *page = context;
	struct entryplus3 plus = { .entry = entry_for(listed) };
	uint32_t name_size = 5 * XDR_UNIT + xdr_padded(plus.entry.name.length);
	struct ops_object *found = &page->call->other;

	/* dircount is only a hint, so it never keeps out the first entry. */
	if (name_size > page->names_room && page->taken)
		return false;
	page->names_room -= name_size < page->names_room ? name_size : page->names_room;
	if (ops_lookup_in_volume(&page->call->request, &page->call->object, listed->name, found) ==
	    FSAL_OK) {
		plus.attributes = nfs3_post_op(found);
		plus.handle = (struct post_op_fh3){ true, nfs3_handle(&found->handle) };
		ops_object_release(found);
	}
	return add(page, (xdr_codec *)xdr_entryplus3, &plus);
}

static uint32_t list(struct page *page, struct fsal_listing *listing, struct readdir3res *res)
{
	struct nfs_call *call = page->call;
	uint32_t count = call->rpc->plan.payload_size;

	xdr_list_begin(&page->writer, rpc_payload(call->rpc, ENTRIES_OFFSET),
		       count > OVERHEAD ? count - OVERHEAD : 0);
	listing->context = page;

	/* These are from before the listing, so a client notices any change made during it. */
	res->attributes = nfs3_post_op(&call->object);

	enum fsal_error error = ops_list(&call->request, &call->object, listing);

	res->entries = xdr_list_end(&page->writer);
	res->eof = listing->at_end;
	if (!error && (count < OVERHEAD || (!page->taken && !listing->at_end)))
		return NFS3ERR_TOOSMALL;
	return nfs3_status(error);
}

uint32_t nfs3_readdir(struct nfs_call *call, const struct readdir3args *args,
		      struct readdir3res *res)
{
	struct fsal_listing listing = { args->cookie, call->rpc->plan.payload_size,
					.take = take_name };
	struct page page = { .call = call };
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	return error ? nfs3_status(error) : list(&page, &listing, res);
}

uint32_t nfs3_readdirplus(struct nfs_call *call, const struct readdirplus3args *args,
			  struct readdir3res *res)
{
	struct fsal_listing listing = { args->names.cookie,
					call->rpc->plan.payload_size / PLUS_FACTOR,
					.take = take_plus };
	struct page page = { .call = call,
			     .names_room = args->names.count ? args->names.count : UINT32_MAX };
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	if (error)
		return nfs3_status(error);
	if (call->object.grant.options.nordirplus)
		return NFS3ERR_NOTSUPP;
	return list(&page, &listing, res);
}
