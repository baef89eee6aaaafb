/* POSIX access control lists, through libacl. A path in /proc/self/fd leads to the file itself. */
#include <acl/libacl.h>
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/xattr.h>

#include "fsal/posix/confine.h"
#include "fsal/posix/identity.h"
#include "fsal/posix/mode_lock.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

static_assert(FSAL_ACL_OWNER == ACL_USER_OBJ && FSAL_ACL_USER == ACL_USER &&
		      FSAL_ACL_OWNING_GROUP == ACL_GROUP_OBJ && FSAL_ACL_GROUP == ACL_GROUP &&
		      FSAL_ACL_MASK == ACL_MASK && FSAL_ACL_OTHERS == ACL_OTHER,
	      "");
static_assert(FSAL_MAY_READ == ACL_READ && FSAL_MAY_WRITE == ACL_WRITE &&
		      FSAL_MAY_EXECUTE == ACL_EXECUTE,
	      "");

static const acl_type_t types[] = {
	[FSAL_ACCESS_ACL] = ACL_TYPE_ACCESS,
	[FSAL_DEFAULT_ACL] = ACL_TYPE_DEFAULT,
};

static bool has_id(uint32_t tag)
{
	return tag == FSAL_ACL_USER || tag == FSAL_ACL_GROUP;
}

static bool read_entry(acl_entry_t from, struct fsal_acl_entry *to)
{
	acl_permset_t rights;
	acl_tag_t tag;

	if (acl_get_tag_type(from, &tag) != 0 || acl_get_permset(from, &rights) != 0)
		return false;
	to->tag = (uint32_t)tag;
	for (unsigned right = FSAL_MAY_EXECUTE; right <= FSAL_MAY_READ; right <<= 1)
		to->rights |= acl_get_perm(rights, right) == 1 ? right : 0;
	if (!has_id(to->tag))
		return true;

	id_t *id = acl_get_qualifier(from);

	if (!id)
		return false;
	to->id = *id;
	acl_free(id);
	return true;
}

static bool read_entries(acl_t from, struct fsal_acl *to)
{
	acl_entry_t entry;

	*to = (struct fsal_acl){ calloc((size_t)acl_entries(from) + 1, sizeof(*to->entries)), 0 };

	bool sound = to->entries != NULL;

	while (sound &&
	       acl_get_entry(from, to->count ? ACL_NEXT_ENTRY : ACL_FIRST_ENTRY, &entry) == 1)
		sound = read_entry(entry, &to->entries[to->count++]);
	if (!sound)
		free(to->entries);
	return sound;
}

static bool can_have(const struct fsal_file *file, enum fsal_acl_kind kind)
{
	return kind == FSAL_DEFAULT_ACL ? file->attr.type == FSAL_DIRECTORY
					: file->attr.type != FSAL_SYMLINK;
}

enum fsal_error posix_get_acl(struct fsal_file *file, enum fsal_acl_kind kind, struct fsal_acl *acl)
{
	acl_t stored = NULL;

	if (can_have(file, kind)) {
		identity_use_own_rights(backend_of(volume_of(file)));
		stored = acl_get_file(syscall_proc_path(path_fd(file)).text, types[kind]);
		if (!stored && errno != EOPNOTSUPP)
			return syscall_error();
	}
	if (!stored)
		stored = kind == FSAL_ACCESS_ACL ? acl_from_mode(file->attr.mode) : acl_init(0);
	if (!stored)
		return FSAL_TRY_LATER;

	bool sound = read_entries(stored, acl);

	acl_free(stored);
	return sound ? FSAL_OK : FSAL_TRY_LATER;
}

/* Sets errno on failure. */
static bool add_entry(acl_t *acl, const struct fsal_acl_entry *from)
{
	acl_permset_t rights;
	acl_entry_t entry;
	id_t id = from->id;

	return acl_create_entry(acl, &entry) == 0 &&
	       acl_set_tag_type(entry, (acl_tag_t)from->tag) == 0 &&
	       (!has_id(from->tag) || acl_set_qualifier(entry, &id) == 0) &&
	       acl_get_permset(entry, &rights) == 0 && acl_add_perm(rights, from->rights) == 0;
}

/* Free *made, also after an error. */
static enum fsal_error make_acl(const struct fsal_acl *from, acl_t *made)
{
	*made = acl_init((int)from->count);
	if (!*made)
		return FSAL_TRY_LATER;
	for (size_t i = 0; i < from->count; i++)
		if (!add_entry(made, &from->entries[i]))
			return syscall_error();
	return from->count && acl_valid(*made) != 0 ? FSAL_INVAL : FSAL_OK;
}

/* libacl removes an access ACL only by setting the mode, which can clear the set-group-ID bit. */
static int store_one(const char *path, enum fsal_acl_kind kind, acl_t acl)
{
	if (acl_entries(acl))
		return acl_set_file(path, types[kind], acl);
	if (kind == FSAL_DEFAULT_ACL)
		return acl_delete_def_file(path);
	return removexattr(path, "system.posix_acl_access") == 0 || errno == ENODATA ? 0 : -1;
}

static enum fsal_error store(const struct fsal_file *file, const acl_t acls[FSAL_ACL_KINDS])
{
	struct proc_path path = syscall_proc_path(path_fd(file));
	enum fsal_error error = FSAL_OK;

	mode_lock(file);
	for (unsigned kind = 0; !error && kind < FSAL_ACL_KINDS; kind++)
		if (acls[kind])
			error = syscall_result(store_one(path.text, kind, acls[kind]));
	mode_unlock(file);
	return error;
}

enum fsal_error posix_set_acls(const struct fsal_context *context, struct fsal_file *file,
			       const struct fsal_acl *const acls[FSAL_ACL_KINDS])
{
	acl_t made[FSAL_ACL_KINDS] = { NULL };
	enum fsal_error error =
		file->attr.type == FSAL_DIRECTORY ? confine_recheck_reachable(file) : FSAL_OK;

	for (unsigned kind = 0; !error && kind < FSAL_ACL_KINDS; kind++)
		if (acls[kind] && can_have(file, kind))
			error = make_acl(acls[kind], &made[kind]);
	if (!error)
		error = identity_act_as_caller(backend_of(volume_of(file)), context);
	if (!error)
		error = store(file, made);
	for (unsigned kind = 0; kind < FSAL_ACL_KINDS; kind++)
		if (made[kind])
			acl_free(made[kind]);
	return error;
}
