/*
 * An NFSv4 ACL as the POSIX ACL that comes closest without allowing anyone more. For each right,
 * the first entry that may apply to someone decides. Who is in which group is not known, so a
 * group's denial counts for all who might be in it.
 */
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/attributes.h"

enum {
	ACES_MAX = 2048,
	INHERITED_BY_ANY = ACE4_FILE_INHERIT_ACE | ACE4_DIRECTORY_INHERIT_ACE,
	KNOWN_FLAGS = INHERITED_BY_ANY | ACE4_INHERIT_ONLY_ACE | ACE4_IDENTIFIER_GROUP |
		      ACE4_INHERITED_ACE,
	GROUP_TAGS = FSAL_ACL_OWNING_GROUP | FSAL_ACL_GROUP,
};

/* FSAL_ACL_OTHERS stands for EVERYONE@. */
struct rule {
	struct fsal_acl_entry entry;
	bool allows;
	bool applies_to[FSAL_ACL_KINDS];
};

static bool is_named(struct span who, const char *name)
{
	return who.length == strlen(name) && memcmp(who.data, name, who.length) == 0;
}

static uint32_t read_who(const struct compound *compound, const struct nfsace4 *ace,
			 struct fsal_acl_entry *entry)
{
	bool is_group = ace->flag & ACE4_IDENTIFIER_GROUP;
	if (is_named(ace->who, "OWNER@"))
		entry->tag = FSAL_ACL_OWNER;
	else if (is_named(ace->who, "GROUP@"))
		entry->tag = FSAL_ACL_OWNING_GROUP;
	else if (is_named(ace->who, "EVERYONE@"))
		entry->tag = FSAL_ACL_OTHERS;
	if (entry->tag)
		return NFS4_OK;
	entry->tag = is_group ? FSAL_ACL_GROUP : FSAL_ACL_USER;
	return nfs4_read_id(compound, ace->who, is_group ? FSAL_GROUP : FSAL_USER, &entry->id);
}

static uint32_t read_rule(const struct compound *compound, XDR *xdr, bool is_directory,
			  struct rule *rule)
{
	struct nfsace4 ace;

	if (!xdr_nfsace4(xdr, &ace))
		return NFS4ERR_BADXDR;
	if (ace.type > ACE4_ACCESS_DENIED_ACE_TYPE || ace.flag & ~(uint32_t)KNOWN_FLAGS ||
	    (ace.flag & INHERITED_BY_ANY && !is_directory))
		return NFS4ERR_ATTRNOTSUPP;
	rule->allows = ace.type == ACE4_ACCESS_ALLOWED_ACE_TYPE;

	uint32_t writing = ACE4_WRITE_DATA | (rule->allows ? 0 : ACE4_APPEND_DATA);

	rule->entry.rights = (ace.access_mask & ACE4_READ_DATA ? FSAL_MAY_READ : 0) |
			     (ace.access_mask & writing ? FSAL_MAY_WRITE : 0) |
			     (ace.access_mask & ACE4_EXECUTE ? FSAL_MAY_EXECUTE : 0);
	rule->applies_to[FSAL_ACCESS_ACL] = !(ace.flag & ACE4_INHERIT_ONLY_ACE);
	rule->applies_to[FSAL_DEFAULT_ACL] = ace.flag & INHERITED_BY_ANY;
	return read_who(compound, &ace, &rule->entry);
}

static bool same_who(const struct fsal_acl_entry *a, const struct fsal_acl_entry *b)
{
	return a->tag == b->tag && a->id == b->id;
}

static bool may_decide_for(const struct rule *rule, const struct fsal_acl_entry *who)
{
	if (rule->entry.tag == FSAL_ACL_OTHERS || same_who(&rule->entry, who))
		return true;
	if (rule->allows)
		return false;
	return rule->entry.tag & GROUP_TAGS
		       ? who->tag != FSAL_ACL_OTHERS
		       : rule->entry.tag == FSAL_ACL_USER && who->tag == FSAL_ACL_OWNER;
}

struct rules {
	struct rule *items;
	uint32_t count;
};

static unsigned rights_for(struct rules rules, enum fsal_acl_kind kind,
			   const struct fsal_acl_entry *who)
{
	unsigned decided = 0;
	unsigned allowed = 0;

	for (const struct rule *rule = rules.items; rule < rules.items + rules.count; rule++) {
		if (!rule->applies_to[kind] || !may_decide_for(rule, who))
			continue;
		allowed |= rule->allows ? rule->entry.rights & ~decided : 0;
		decided |= rule->entry.rights;
	}
	return allowed;
}

static void add_once(struct fsal_acl *acl, struct fsal_acl_entry who)
{
	for (size_t i = 0; i < acl->count; i++)
		if (same_who(&acl->entries[i], &who))
			return;
	acl->entries[acl->count++] = who;
}

static bool has_rule(struct rules rules, enum fsal_acl_kind kind, unsigned tags)
{
	for (uint32_t i = 0; i < rules.count; i++)
		if (rules.items[i].applies_to[kind] && rules.items[i].entry.tag & tags)
			return true;
	return false;
}

/*
 * A default ACL needs entries for the owner, its group and others. If only named users and groups
 * are to be inherited, those three are taken from the directory's own, as setfacl does.
 */
static struct fsal_acl make_acl(struct rules rules, enum fsal_acl_kind kind)
{
	static const unsigned base_tags[] = { FSAL_ACL_OWNER, FSAL_ACL_OWNING_GROUP,
					      FSAL_ACL_OTHERS };
	struct fsal_acl acl = {
		must_calloc(rules.count + COUNT_OF(base_tags) + 1, sizeof(*acl.entries)), 0
	};
	bool has_base =
		has_rule(rules, kind, FSAL_ACL_OWNER | FSAL_ACL_OWNING_GROUP | FSAL_ACL_OTHERS);
	unsigned mask = 0;

	for (size_t i = 0; i < COUNT_OF(base_tags); i++)
		add_once(&acl, (struct fsal_acl_entry){ .tag = base_tags[i] });
	for (uint32_t i = 0; i < rules.count; i++)
		if (rules.items[i].applies_to[kind])
			add_once(&acl, rules.items[i].entry);
	for (size_t i = 0; i < acl.count; i++) {
		struct fsal_acl_entry *entry = &acl.entries[i];

		entry->rights = rights_for(
			rules, has_base || i >= COUNT_OF(base_tags) ? kind : FSAL_ACCESS_ACL,
			entry);
		mask |= entry->tag & (FSAL_ACL_USER | GROUP_TAGS) ? entry->rights : 0;
	}

	/* With an empty mask, Linux ignores the ACL and gives named users the rights of others. */
	if (acl.count > COUNT_OF(base_tags))
		acl.entries[acl.count++] =
			(struct fsal_acl_entry){ FSAL_ACL_MASK,
						 .rights = mask ? mask : acl.entries[2].rights };
	return acl;
}

uint32_t nfs4_read_acl(const struct compound *compound, XDR *xdr, bool is_directory,
		       struct fsal_acl acls[FSAL_ACL_KINDS])
{
	struct rules rules;
	uint32_t status = NFS4_OK;

	if (!xdr_uint32_t(xdr, &rules.count))
		return NFS4ERR_BADXDR;
	if (rules.count > ACES_MAX)
		return NFS4ERR_FBIG;
	rules.items = must_calloc(rules.count + 1, sizeof(*rules.items));
	for (uint32_t i = 0; !status && i < rules.count; i++)
		status = read_rule(compound, xdr, is_directory, &rules.items[i]);
	for (unsigned kind = 0; !status && kind < FSAL_ACL_KINDS; kind++)
		if (has_rule(rules, kind, UINT32_MAX) || (!rules.count && kind == FSAL_ACCESS_ACL))
			acls[kind] = make_acl(rules, kind);
	free(rules.items);
	return status;
}
