/* READDIR. */
#include "server/protocols/nfs2/cookies.h"
#include "server/protocols/nfs2/internal.h"

enum {
	ENTRIES_OFFSET = XDR_UNIT,
	/* The count covers the result without its status. */
	OVERHEAD = READDIRRES2_SIZE - XDR_UNIT,
};

struct page {
	struct fsal_listing listing;
	struct list_writer writer;
	uint64_t directory;
	uint64_t previous;
};

struct search {
	uint64_t directory;
	uint32_t cookie;
	uint64_t position;
};

static bool pass_until_found(void *context, const struct fsal_listed *listed)
{
	struct search *search = context;

	if (nfs2_cookie_is_hash_of(search->cookie, search->directory, listed->cookie))
		search->position = listed->cookie;
	return !search->position;
}

/* If the position is gone, the listing restarts: repeating a name is better than skipping one. */
static enum fsal_error find_position(struct nfs_call *call, uint32_t cookie, struct page *page)
{
	if (cookie > INT32_MAX)
		return FSAL_BAD_COOKIE;

	struct search search = { page->directory, cookie, 0 };
	struct fsal_listing whole = { .size_hint = UINT16_MAX,
				      .take = pass_until_found,
				      .context = &search };
	enum fsal_error error = nfs2_cookie_position(page->directory, cookie, &search.position)
					? FSAL_OK
					: ops_list(&call->request, &call->object, &whole);

	page->previous = page->listing.cookie = search.position;
	return error;
}

static bool take(void *context, const struct fsal_listed *listed)
{
	struct page *page = context;
	struct entry2 entry = {
		nfs2_fold(listed->fileid),
		span_of(listed->name),
		nfs2_cookie_for(page->directory, listed->cookie, page->previous,
				page->listing.ordered),
	};

	page->previous = listed->cookie;
	return xdr_list_add(&page->writer, (xdr_codec *)xdr_entry2, &entry);
}

static enum fsal_error list(struct nfs_call *call, uint32_t cookie, struct readdirres2 *res)
{
	uint32_t count = call->rpc->plan.payload_size;
	struct page page = {
		.listing = { .size_hint = count, .take = take, .context = &page },
		.directory = object_attr(call)->fsid ^ object_attr(call)->fileid,
	};
	enum fsal_error error = find_position(call, cookie, &page);

	xdr_list_begin(&page.writer, rpc_payload(call->rpc, ENTRIES_OFFSET),
		       count > OVERHEAD ? count - OVERHEAD : 0);
	if (!error)
		error = ops_list(&call->request, &call->object, &page.listing);
	res->entries = xdr_list_end(&page.writer);
	res->eof = page.listing.at_end;

	/* There is no TOOSMALL, and an empty page would have the client ask for ever. */
	if (!error && !res->entries.items.length && !res->eof)
		error = FSAL_INVAL;
	return error;
}

uint32_t nfs2_readdir(struct nfs_call *call, const struct readdirargs2 *args,
		      struct readdirres2 *res)
{
	enum fsal_error error = ops_verify(&call->request, &call->object, EXPORT_TO_READ);

	return nfs2_status(error ? error : list(call, args->cookie, res));
}
