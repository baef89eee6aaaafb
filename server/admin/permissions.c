#include "server/admin/permissions.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "server/admin/answer.h"
#include "server/base/memory.h"

enum {
	ENTRIES_OF_A_MODE = 3,
	ALL_RIGHTS = FSAL_MAY_READ | FSAL_MAY_WRITE | FSAL_MAY_EXECUTE,
};

static bool is_member(const struct local_user *user, uint32_t gid)
{
	for (size_t i = 0; i < user->group_count; i++)
		if (user->groups[i] == gid)
			return true;
	return user->gid == gid;
}

static bool is_of_a_group(const struct fsal_acl_entry *entry)
{
	return entry->tag == FSAL_ACL_OWNING_GROUP || entry->tag == FSAL_ACL_GROUP;
}

/* Linux does not look at the named users and groups of an ACL whose mask is empty. */
static bool applies(const struct fsal_acl_entry *entry, const struct local_user *user,
		    const struct fsal_attr *attr)
{
	switch (entry->tag) {
	case FSAL_ACL_OWNER:
		return user->uid == attr->uid;
	case FSAL_ACL_USER:
		return attr->mode & S_IRWXG && user->uid == entry->id;
	case FSAL_ACL_OWNING_GROUP:
		return is_member(user, attr->gid);
	case FSAL_ACL_GROUP:
		return attr->mode & S_IRWXG && is_member(user, entry->id);
	default:
		return entry->tag == FSAL_ACL_OTHERS;
	}
}

/* The first that applies, but among a user's groups the first that has the rights, if any does. */
static const struct fsal_acl_entry *deciding_entry(const struct local_user *user,
						   const struct fsal_attr *attr,
						   const struct fsal_acl *acl, unsigned wanted)
{
	const struct fsal_acl_entry *first = NULL;

	for (const struct fsal_acl_entry *entry = acl->entries; entry < acl->entries + acl->count;
	     entry++) {
		if (!applies(entry, user, attr) || (first && !is_of_a_group(entry)))
			continue;
		if (!is_of_a_group(entry) || (entry->rights & wanted) == wanted)
			return entry;
		if (!first)
			first = entry;
	}
	return first;
}

static unsigned mask_for(const struct fsal_acl_entry *deciding, const struct fsal_acl *acl)
{
	for (size_t i = 0; i < acl->count; i++)
		if (acl->entries[i].tag == FSAL_ACL_MASK && deciding->tag != FSAL_ACL_OWNER &&
		    deciding->tag != FSAL_ACL_OTHERS)
			return acl->entries[i].rights;
	return ALL_RIGHTS;
}

static void print_rights(FILE *out, unsigned rights)
{
	fprintf(out, "%c%c%c", rights & FSAL_MAY_READ ? 'r' : '-',
		rights & FSAL_MAY_WRITE ? 'w' : '-', rights & FSAL_MAY_EXECUTE ? 'x' : '-');
}

/* As getfacl prints it. */
static void print_acl_entry(FILE *out, const struct fsal_acl_entry *entry)
{
	char *name = entry->tag == FSAL_ACL_USER    ? lookup_user_name(entry->id)
		     : entry->tag == FSAL_ACL_GROUP ? lookup_group_name(entry->id)
						    : NULL;

	fprintf(out, "its ACL has %s:%s:", is_of_a_group(entry) ? "group" : "user",
		name ? name : "");
	free(name);
}

static void print_entry(FILE *out, const struct fsal_acl_entry *entry, const struct fsal_attr *attr,
			const struct fsal_acl *acl)
{
	char *owner = lookup_user_name(attr->uid);
	char *group = lookup_group_name(attr->gid);

	fprintf(out, "it belongs to %s:%s, and ", owner, group);
	if (acl->count > ENTRIES_OF_A_MODE && entry->tag != FSAL_ACL_OWNER &&
	    entry->tag != FSAL_ACL_OTHERS)
		print_acl_entry(out, entry);
	else
		fprintf(out, "its mode %04o gives %s ", attr->mode & ALLPERMS,
			entry->tag == FSAL_ACL_OWNER    ? "the owner"
			: entry->tag == FSAL_ACL_OTHERS ? "others"
							: "the group");
	print_rights(out, entry->rights);
	free(group);
	free(owner);
}

struct permission permission_of(const struct local_user *user, const struct fsal_attr *attr,
				const struct fsal_acl *acl, unsigned wanted)
{
	const struct fsal_acl_entry *entry = deciding_entry(user, attr, acl, wanted);
	struct lines lines;

	if (!user->uid || !entry)
		return (struct permission){ !user->uid,
					    must_strdup(user->uid ? "no entry of its ACL applies"
								  : "modes do not stop root") };

	unsigned mask = mask_for(entry, acl);

	print_entry(lines_open(&lines), entry, attr, acl);
	if (entry->rights & wanted & ~mask) {
		fputs(", which mask::", lines.out);
		print_rights(lines.out, mask);
		fputs(" cuts down", lines.out);
	}
	return (struct permission){ (entry->rights & mask & wanted) == wanted,
				    lines_close(&lines) };
}
