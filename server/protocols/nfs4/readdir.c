/* READDIR. As in version 3, cookies stay good, so the verifier is always zero and never checked. */
#include <string.h>

#include "server/protocols/nfs4/attributes.h"
#include "server/protocols/nfs4/handlers.h"

enum {
	RESERVED_COOKIE_MAX = 2,
	VERIFIER_SIZE = 2 * XDR_UNIT,
	OVERHEAD = VERIFIER_SIZE + 2 * XDR_UNIT, /* with the end of the list, and `eof` */

	/* About how much more an entry takes with attributes than in the kernel's listing. */
	ATTRIBUTES_FACTOR = 4,
};

struct page {
	struct compound *compound;
	const struct bitmap4 *asked;
	bool needs_lookups;
	struct list_writer writer;
	unsigned taken;
	uint32_t status;
};

struct entry {
	const struct page *page;
	const struct fsal_listed *listed;
	const struct file_facts *facts; /* NULL if only what the listing itself tells is given */
	uint32_t error;
};

/* The back end's cookies end at INT64_MAX, so the two that are reserved can trade places. */
static uint64_t swap_reserved(uint64_t cookie)
{
	return cookie && (cookie <= RESERVED_COOKIE_MAX || -cookie <= RESERVED_COOKIE_MAX) ? -cookie
											   : cookie;
}

static struct bitmap4 known_from_listing(void)
{
	struct bitmap4 known = { 0 };

	bitmap4_add(&known, FATTR4_RDATTR_ERROR);
	bitmap4_add(&known, FATTR4_MOUNTED_ON_FILEID);
	return known;
}

static bool put_bare_fattr(XDR *xdr, const struct entry *entry)
{
	struct bitmap4 known = known_from_listing();
	struct bitmap4 mask = bitmap4_common(entry->page->asked, &known);
	bool has_error = bitmap4_has(&mask, FATTR4_RDATTR_ERROR);
	bool has_fileid = bitmap4_has(&mask, FATTR4_MOUNTED_ON_FILEID);

	return xdr_bitmap4(xdr, &mask) && xdr_put32(xdr, (has_error + 2 * has_fileid) * XDR_UNIT) &&
	       (!has_error || xdr_put32(xdr, entry->error)) &&
	       (!has_fileid || xdr_put64(xdr, entry->listed->fileid));
}

static bool put_entry(XDR *xdr, void *argument)
{
	const struct entry *entry = argument;

	return xdr_put64(xdr, swap_reserved(entry->listed->cookie)) &&
	       xdr_put_span(xdr, span_of(entry->listed->name)) &&
	       (entry->facts ? nfs4_put_fattr(entry->page->compound, xdr, entry->facts)
			     : put_bare_fattr(xdr, entry));
}

static bool add(struct page *page, struct entry entry)
{
	bool fits = xdr_list_add(&page->writer, put_entry, &entry);

	page->taken += fits;
	return fits;
}

/*
 * A mount point's disk may be asleep or absent. A client that can take an error for one entry looks
 * it up later, if it needs to. For any other client, the mount point is crossed now.
 */
static uint32_t look_up(const struct page *page, const char *name, struct ops_place *found)
{
	struct compound *compound = page->compound;
	enum fsal_error error =
		ops_place_lookup_listed(&compound->request, &compound->current, name, found);

	if (error != FSAL_OTHER_VOLUME)
		return nfs4_status(error);
	if (bitmap4_has(page->asked, FATTR4_RDATTR_ERROR))
		return NFS4ERR_DELAY;
	ops_place_release(found);
	if (nfs4_find(compound, span_of(name), found) != NFS4_OK) {
		ops_place_release(found);
		ops_place_stand_in(&compound->request, name, found);
	}
	return NFS4_OK;
}

/* A file that has just been removed is left out. */
static bool take_with_attributes(struct page *page, const struct fsal_listed *listed)
{
	struct file_facts facts = { 0 };
	struct ops_place found;
	bool go_on = true;

	ops_place_init(&found);

	uint32_t status = look_up(page, listed->name, &found);

	if (!status)
		status = nfs4_gather(page->compound, &found, page->asked, &facts);
	if (!status || (status != NFS4ERR_NOENT && status != NFS4ERR_STALE)) {
		page->status = bitmap4_has(page->asked, FATTR4_RDATTR_ERROR) ? NFS4_OK : status;
		go_on = !page->status &&
			add(page, (struct entry){ page, listed, status ? NULL : &facts, status });
	}
	nfs4_release_facts(&facts);
	ops_place_release(&found);
	return go_on;
}

static bool take(void *context, const struct fsal_listed *listed)
{
	struct page *page = context;

	if (strcmp(listed->name, ".") == 0 || strcmp(listed->name, "..") == 0)
		return true;
	return page->needs_lookups ? take_with_attributes(page, listed)
				   : add(page, (struct entry){ page, listed, NULL, NFS4_OK });
}

/* `dircount` is only a hint, and a full page is better for every client. */
static uint32_t list(struct page *page, uint64_t cookie, uint32_t count)
{
	struct compound *compound = page->compound;
	uint8_t *entries = (uint8_t *)rpc_payload(compound->rpc, 0) + xdr_getpos(compound->reply) +
			   VERIFIER_SIZE;
	struct fsal_listing listing = { cookie,
					page->needs_lookups ? count / ATTRIBUTES_FACTOR : count,
					take, .context = page };

	xdr_list_begin(&page->writer, entries, count - OVERHEAD);

	enum fsal_error error = ops_place_list(&compound->request, &compound->current, &listing);
	struct list taken = xdr_list_end(&page->writer);

	if (error || page->status)
		return error ? nfs4_status(error) : page->status;
	if (!page->taken && !listing.at_end)
		return NFS4ERR_TOOSMALL;
	xdr_put64(compound->reply, 0);
	xdr_list(compound->reply, &taken);
	xdr_put32(compound->reply, listing.at_end);
	return NFS4_OK;
}

uint32_t nfs4_readdir(struct compound *compound, const struct readdir4args *args)
{
	struct bitmap4 known = known_from_listing();
	struct page page = { compound, &args->attr_request,
			     .needs_lookups = !bitmap4_is_within(&args->attr_request, &known) };
	uint32_t count = at_most(nfs4_take_payload(compound, args->maxcount),
				 nfs4_room_in_session(compound));
	uint32_t status = nfs4_verify_directory(compound, &compound->current, EXPORT_TO_READ);

	if (status)
		return status;
	if (nfs4_has_write_only(&args->attr_request))
		return NFS4ERR_INVAL;
	if (args->cookie && args->cookie <= RESERVED_COOKIE_MAX)
		return NFS4ERR_BAD_COOKIE;
	return count < OVERHEAD ? NFS4ERR_TOOSMALL
				: list(&page, swap_reserved(args->cookie), count);
}
