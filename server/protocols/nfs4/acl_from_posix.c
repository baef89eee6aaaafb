/*
 * A POSIX ACL as an NFSv4 ACL that decides every access the same way, except that a member of two
 * groups gets the rights of both at once. NFSv4 goes through all entries that match, while POSIX
 * stops at the first class, so an entry is followed or preceded by a denial of what later ones
 * give.
 */
#include "server/protocols/nfs4/attributes.h"

enum {
	ALL_RIGHTS = FSAL_MAY_READ | FSAL_MAY_WRITE | FSAL_MAY_EXECUTE,
	FOR_ANYONE = ACE4_READ_ATTRIBUTES | ACE4_READ_ACL | ACE4_SYNCHRONIZE,
	FOR_OWNER = ACE4_WRITE_ATTRIBUTES | ACE4_WRITE_ACL,
};

struct ace_writer {
	const struct compound *compound;
	XDR *xdr;
	bool is_directory;
	uint32_t flags;
	uint32_t count;
	bool fits;
};

static uint32_t access_mask(const struct ace_writer *writer, unsigned rights)
{
	uint32_t writing =
		ACE4_WRITE_DATA | ACE4_APPEND_DATA | (writer->is_directory ? ACE4_DELETE_CHILD : 0);

	return (rights & FSAL_MAY_READ ? ACE4_READ_DATA : 0) |
	       (rights & FSAL_MAY_WRITE ? writing : 0) |
	       (rights & FSAL_MAY_EXECUTE ? ACE4_EXECUTE : 0);
}

static bool put_who(const struct ace_writer *writer, const struct fsal_acl_entry *entry)
{
	XDR *xdr = writer->xdr;
	if (entry->tag == FSAL_ACL_USER || entry->tag == FSAL_ACL_GROUP)
		return nfs4_put_id(writer->compound, xdr,
				   entry->tag == FSAL_ACL_USER ? FSAL_USER : FSAL_GROUP, entry->id);
	return xdr_put_span(xdr, span_of(entry->tag == FSAL_ACL_OWNER          ? "OWNER@"
					 : entry->tag == FSAL_ACL_OWNING_GROUP ? "GROUP@"
									       : "EVERYONE@"));
}

static void put_ace(struct ace_writer *writer, uint32_t type, const struct fsal_acl_entry *entry,
		    uint32_t mask)
{
	uint32_t flags = writer->flags | (entry->tag == FSAL_ACL_GROUP ? ACE4_IDENTIFIER_GROUP : 0);

	writer->count++;
	writer->fits = writer->fits && xdr_put32(writer->xdr, type) &&
		       xdr_put32(writer->xdr, flags) && xdr_put32(writer->xdr, mask) &&
		       put_who(writer, entry);
}

static void allow(struct ace_writer *writer, const struct fsal_acl_entry *entry, unsigned rights)
{
	put_ace(writer, ACE4_ACCESS_ALLOWED_ACE_TYPE, entry,
		access_mask(writer, rights) | FOR_ANYONE |
			(entry->tag == FSAL_ACL_OWNER ? FOR_OWNER : 0));
}

static void deny(struct ace_writer *writer, const struct fsal_acl_entry *entry, unsigned rights)
{
	if (rights)
		put_ace(writer, ACE4_ACCESS_DENIED_ACE_TYPE, entry, access_mask(writer, rights));
}

static unsigned rights_of(const struct fsal_acl *acl, unsigned tags, unsigned if_none)
{
	unsigned rights = 0;
	bool any = false;

	for (size_t i = 0; i < acl->count; i++) {
		any |= (acl->entries[i].tag & tags) != 0;
		rights |= acl->entries[i].tag & tags ? acl->entries[i].rights : 0;
	}
	return any ? rights : if_none;
}

/* Linux ignores named users and groups while the mask is empty. */
static bool counts(const struct fsal_acl_entry *entry, unsigned mask)
{
	return mask || (entry->tag != FSAL_ACL_USER && entry->tag != FSAL_ACL_GROUP);
}

/* The entries are sorted by tag: the owner, users, groups, the mask, and others. */
static void put_entries(struct ace_writer *writer, const struct fsal_acl *acl)
{
	const unsigned group_tags = FSAL_ACL_OWNING_GROUP | FSAL_ACL_GROUP;
	const struct fsal_acl_entry *end = acl->entries + acl->count;
	unsigned mask = rights_of(acl, FSAL_ACL_MASK, ALL_RIGHTS);
	unsigned of_others = rights_of(acl, FSAL_ACL_OTHERS, 0);
	unsigned after_users = (rights_of(acl, group_tags, 0) & mask) | of_others;
	unsigned after_owner = (rights_of(acl, FSAL_ACL_USER, 0) & mask) | after_users;

	for (const struct fsal_acl_entry *entry = acl->entries;
	     entry < end && entry->tag < FSAL_ACL_MASK; entry++) {
		unsigned rights =
			entry->tag == FSAL_ACL_OWNER ? entry->rights : entry->rights & mask;

		if (of_others && !counts(entry, mask))
			continue;
		if (!(entry->tag & group_tags))
			deny(writer, entry,
			     (entry->tag == FSAL_ACL_OWNER ? after_owner : after_users) & ~rights);
		allow(writer, entry, rights);
	}
	for (const struct fsal_acl_entry *entry = acl->entries; entry < end; entry++) {
		if (entry->tag & group_tags && counts(entry, mask))
			deny(writer, entry, of_others & ~(entry->rights & mask));
		else if (entry->tag == FSAL_ACL_OTHERS)
			allow(writer, entry, of_others);
	}
}

bool nfs4_put_acl(const struct compound *compound, XDR *xdr,
		  const struct fsal_acl acls[FSAL_ACL_KINDS], bool is_directory)
{
	uint32_t position = xdr_getpos(xdr);
	struct ace_writer writer = { compound, xdr, is_directory, .fits = xdr_put32(xdr, 0) };

	put_entries(&writer, &acls[FSAL_ACCESS_ACL]);
	writer.flags = ACE4_FILE_INHERIT_ACE | ACE4_DIRECTORY_INHERIT_ACE | ACE4_INHERIT_ONLY_ACE;
	put_entries(&writer, &acls[FSAL_DEFAULT_ACL]);
	if (writer.fits)
		xdr_put32_at(xdr, position, writer.count);
	return writer.fits;
}
