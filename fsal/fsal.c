/* Passes each call to its back end, after the checks that every back end would need. */
#include <string.h>

#include "fsal/backend.h"

const char *fsal_error_text(enum fsal_error error)
{
	switch (error) {
	case FSAL_ACCES:
	case FSAL_PERM:
		return "permission denied";
	case FSAL_NOENT:
		return "no such directory";
	case FSAL_NOTDIR:
		return "not a directory";
	case FSAL_NAMETOOLONG:
		return "the name is too long";
	case FSAL_NOSPC:
	case FSAL_DQUOT:
		return "the disk is full";
	case FSAL_NOTSUPP:
		return "not supported";
	case FSAL_STALE:
		return "another filesystem is there now";
	case FSAL_TRY_LATER:
		return "its disk is absent or not answering, or memory or descriptors have run out";
	default:
		return "input/output error";
	}
}

bool fsal_same_id(const struct fsal_id *a, const struct fsal_id *b)
{
	return a->kind == b->kind && a->type == b->type && a->length == b->length &&
	       memcmp(a->bytes, b->bytes, a->length) == 0;
}

enum fsal_error fsal_probe(struct fsal_backend *backend, const char *path, struct fsal_probe *probe)
{
	return backend->operations->probe(backend, path, probe);
}

enum fsal_error fsal_attach(struct fsal_backend *backend, const struct fsal_volume_config *config,
			    struct fsal_volume **volume)
{
	return backend->operations->attach(backend, config, volume);
}

uint64_t fsal_sync_failures(const struct fsal_backend *backend)
{
	return backend->sync_failures;
}

bool fsal_acts_as_callers(const struct fsal_backend *backend)
{
	return backend->acts_as_callers;
}

bool fsal_can_act_as(const struct fsal_backend *backend, enum fsal_principal kind, uint32_t id)
{
	return backend->operations->can_act_as(backend, kind, id);
}

void fsal_act_as_self(struct fsal_backend *backend)
{
	backend->operations->act_as_self(backend);
}

struct fsal_stats fsal_stats(const struct fsal_backend *backend)
{
	return backend->operations->stats ? backend->operations->stats(backend)
					  : (struct fsal_stats){ 0 };
}

void fsal_checkpoint(struct fsal_backend *backend)
{
	if (backend->operations->checkpoint)
		backend->operations->checkpoint(backend);
}

bool fsal_is_mount_point(struct fsal_backend *backend, const char *path)
{
	return backend->operations->is_mount_point(backend, path);
}

void fsal_free(struct fsal_backend *backend)
{
	if (backend)
		backend->operations->free(backend);
}

enum fsal_id_kind fsal_id_kind(const struct fsal_volume *volume)
{
	return volume->id_kind;
}

bool fsal_has(const struct fsal_volume *volume, enum fsal_capability capability)
{
	return volume->capabilities & capability;
}

struct fsal_inode fsal_inode_of(const struct fsal_volume *volume, const struct fsal_id *id)
{
	return volume->backend->operations->inode_of(volume, id);
}

bool fsal_same_inode(const struct fsal_inode *a, const struct fsal_inode *b)
{
	return a->filesystem == b->filesystem && a->subvolume == b->subvolume &&
	       a->number == b->number &&
	       (a->generation_kind != b->generation_kind || a->generation == b->generation);
}

enum fsal_error fsal_root(struct fsal_volume *volume, struct fsal_entry *root)
{
	return volume->backend->operations->root(volume, root);
}

enum fsal_error fsal_sync_volume(struct fsal_volume *volume)
{
	return volume->backend->operations->sync_volume(volume);
}

static const struct fsal_operations *operations(const struct fsal_file *file)
{
	return file->volume->backend->operations;
}

static const struct fsal_operations *open_operations(const struct fsal_open_file *opened)
{
	return opened->volume->backend->operations;
}

static struct fsal_file file_named(struct fsal_volume *volume, const struct fsal_id *id)
{
	return (struct fsal_file){ .volume = volume,
				   .id = *id,
				   .earlier_sync_failures = volume->backend->sync_failures };
}

static enum fsal_error release_on_error(struct fsal_file *file, enum fsal_error error)
{
	if (error)
		fsal_release(file);
	return error;
}

enum fsal_error fsal_find(const struct fsal_context *context, struct fsal_volume *volume,
			  const struct fsal_id *id, struct fsal_file *file)
{
	*file = file_named(volume, id);
	if (context->nowait && !fsal_has(volume, FSAL_CAN_NOWAIT))
		return release_on_error(file, FSAL_WOULD_BLOCK);
	return release_on_error(file, operations(file)->find(context, file));
}

enum fsal_error fsal_find_opened(struct fsal_open_file *opened, struct fsal_file *file)
{
	*file = file_named(opened->volume, &opened->id);
	return release_on_error(file, operations(file)->find_opened(opened, file));
}

void fsal_release(struct fsal_file *file)
{
	if (file->volume)
		operations(file)->release(file);
	file->volume = NULL;
}

enum fsal_error fsal_refresh(struct fsal_file *file)
{
	return operations(file)->refresh(file);
}

enum fsal_error fsal_access(const struct fsal_context *context, struct fsal_file *file,
			    unsigned *rights)
{
	return operations(file)->access(context, file, rights);
}

static enum fsal_error need_regular(const struct fsal_file *file)
{
	if (file->attr.type == FSAL_REGULAR)
		return FSAL_OK;
	return file->attr.type == FSAL_DIRECTORY ? FSAL_ISDIR : FSAL_INVAL;
}

static enum fsal_error need_directory(const struct fsal_file *file)
{
	return file->attr.type == FSAL_DIRECTORY ? FSAL_OK : FSAL_NOTDIR;
}

enum fsal_error fsal_setattr(const struct fsal_context *context, struct fsal_file *file,
			     const struct fsal_new_attr *attr)
{
	enum fsal_error error = attr->fields & FSAL_SET_SIZE ? need_regular(file) : FSAL_OK;

	return error ? error : operations(file)->setattr(context, file, attr);
}

enum fsal_error fsal_readlink(struct fsal_file *file, char target[FSAL_PATH_MAX], size_t *length)
{
	if (file->attr.type != FSAL_SYMLINK)
		return FSAL_INVAL;
	return operations(file)->readlink(file, target, length);
}

enum fsal_error fsal_space(struct fsal_file *file, struct fsal_space *space)
{
	return operations(file)->space(file, space);
}

enum fsal_error fsal_pathconf(struct fsal_file *file, struct fsal_pathconf *pathconf)
{
	return operations(file)->pathconf(file, pathconf);
}

enum fsal_error fsal_quota(struct fsal_file *file, enum fsal_principal kind, uint32_t id,
			   struct fsal_quota *quota)
{
	return operations(file)->quota ? operations(file)->quota(file, kind, id, quota)
				       : FSAL_NOTSUPP;
}

enum fsal_error fsal_get_acl(struct fsal_file *file, enum fsal_acl_kind kind, struct fsal_acl *acl)
{
	return operations(file)->get_acl ? operations(file)->get_acl(file, kind, acl)
					 : FSAL_NOTSUPP;
}

enum fsal_error fsal_set_acls(const struct fsal_context *context, struct fsal_file *file,
			      const struct fsal_acl *const acls[FSAL_ACL_KINDS])
{
	const struct fsal_acl *inherited = acls[FSAL_DEFAULT_ACL];

	if (!operations(file)->set_acls || file->attr.type == FSAL_SYMLINK)
		return FSAL_NOTSUPP;
	if (inherited && inherited->count && file->attr.type != FSAL_DIRECTORY)
		return FSAL_ACCES;
	return operations(file)->set_acls(context, file, acls);
}

enum fsal_error fsal_get_xattr(const struct fsal_context *context, struct fsal_file *file,
			       const char *name, void *value, size_t *length)
{
	const struct fsal_operations *table = operations(file);

	return table->get_xattr ? table->get_xattr(context, file, name, value, length)
				: FSAL_NOTSUPP;
}

enum fsal_error fsal_list_xattrs(const struct fsal_context *context, struct fsal_file *file,
				 char names[FSAL_XATTR_SIZE_MAX], size_t *length)
{
	const struct fsal_operations *table = operations(file);

	return table->list_xattrs ? table->list_xattrs(context, file, names, length) : FSAL_NOTSUPP;
}

enum fsal_error fsal_set_xattr(const struct fsal_context *context, struct fsal_file *file,
			       const struct fsal_new_xattr *xattr)
{
	const struct fsal_operations *table = operations(file);

	return table->set_xattr ? table->set_xattr(context, file, xattr) : FSAL_NOTSUPP;
}

enum fsal_error fsal_lookup(const struct fsal_context *context, struct fsal_file *directory,
			    const char *name, struct fsal_entry *entry)
{
	enum fsal_error error = need_directory(directory);

	return error ? error : operations(directory)->lookup(context, directory, name, entry);
}

enum fsal_error fsal_path(struct fsal_file *file, char path[FSAL_PATH_MAX])
{
	return operations(file)->path(file, path);
}

enum fsal_error fsal_make(const struct fsal_context *context, struct fsal_file *directory,
			  const char *name, const struct fsal_new_file *what,
			  struct fsal_entry *entry)
{
	enum fsal_error error = need_directory(directory);

	return error ? error : operations(directory)->make(context, directory, name, what, entry);
}

enum fsal_error fsal_remove(const struct fsal_context *context, struct fsal_file *directory,
			    const char *name, bool is_directory)
{
	enum fsal_error error = need_directory(directory);

	return error ? error
		     : operations(directory)->remove(context, directory, name, is_directory);
}

enum fsal_error fsal_rename(const struct fsal_context *context, struct fsal_file *from,
			    const char *from_name, struct fsal_file *to, const char *to_name)
{
	if (need_directory(from) || need_directory(to))
		return FSAL_NOTDIR;
	return operations(from)->rename(context, from, from_name, to, to_name);
}

enum fsal_error fsal_link(const struct fsal_context *context, struct fsal_file *file,
			  struct fsal_file *directory, const char *name)
{
	enum fsal_error error = need_directory(directory);

	return error ? error : operations(file)->link(context, file, directory, name);
}

enum fsal_error fsal_list(const struct fsal_context *context, struct fsal_file *directory,
			  struct fsal_listing *listing)
{
	enum fsal_error error = need_directory(directory);

	return error ? error : operations(directory)->list(context, directory, listing);
}

enum fsal_error fsal_may_open(const struct fsal_context *context, struct fsal_file *file,
			      enum fsal_open_mode mode)
{
	enum fsal_error error = need_regular(file);

	return error ? error : operations(file)->may_open(context, file, mode);
}

enum fsal_error fsal_open(const struct fsal_context *context, struct fsal_file *file,
			  enum fsal_open_mode mode, struct fsal_open_file **opened)
{
	enum fsal_error error = fsal_may_open(context, file, mode);

	return error ? error : operations(file)->open(context, file, mode, opened);
}

enum fsal_error fsal_open_private(struct fsal_file *file, unsigned modes,
				  struct fsal_open_file **opened)
{
	enum fsal_error error = need_regular(file);

	return error ? error : operations(file)->open_private(file, modes, opened);
}

enum fsal_error fsal_open_delegated(struct fsal_file *file, struct fsal_open_file **opened)
{
	enum fsal_error error = need_regular(file);

	if (!operations(file)->open_delegated || !fsal_has(file->volume, FSAL_CAN_DELEGATE))
		return FSAL_NOTSUPP;
	return error ? error : operations(file)->open_delegated(file, opened);
}

bool fsal_is_recalled(struct fsal_open_file *delegated)
{
	return open_operations(delegated)->is_recalled(delegated);
}

int fsal_descriptor(struct fsal_open_file *opened)
{
	return opened && open_operations(opened)->descriptor
		       ? open_operations(opened)->descriptor(opened)
		       : -1;
}

enum fsal_error fsal_adopt(struct fsal_volume *volume, const struct fsal_id *id, int fd,
			   unsigned *modes, struct fsal_open_file **opened)
{
	const struct fsal_operations *table = volume->backend->operations;

	return table->adopt ? table->adopt(volume, id, fd, modes, opened) : FSAL_NOTSUPP;
}

void fsal_close(struct fsal_open_file *opened)
{
	if (opened)
		open_operations(opened)->close(opened);
}

enum fsal_error fsal_read(const struct fsal_context *context, struct fsal_open_file *opened,
			  uint64_t offset, void *data, size_t *length)
{
	return open_operations(opened)->read(context, opened, offset, data, length);
}

enum fsal_error fsal_write(const struct fsal_context *context, struct fsal_open_file *opened,
			   uint64_t offset, const void *data, size_t *length)
{
	return open_operations(opened)->write(context, opened, offset, data, length);
}

enum fsal_error fsal_read_to_pipe(struct fsal_open_file *opened, uint64_t offset, int pipe,
				  size_t *length)
{
	if (!fsal_has(opened->volume, FSAL_CAN_SPLICE))
		return FSAL_NOTSUPP;
	return open_operations(opened)->read_to_pipe(opened, offset, pipe, length);
}

enum fsal_error fsal_seek(struct fsal_open_file *opened, bool for_hole, uint64_t *offset)
{
	const struct fsal_operations *table = open_operations(opened);

	return table->seek ? table->seek(opened, for_hole, offset) : FSAL_NOTSUPP;
}

enum fsal_error fsal_allocate(const struct fsal_context *context, struct fsal_open_file *opened,
			      uint64_t offset, uint64_t length, bool punch_hole)
{
	const struct fsal_operations *table = open_operations(opened);

	return table->allocate ? table->allocate(context, opened, offset, length, punch_hole)
			       : FSAL_NOTSUPP;
}

enum fsal_error fsal_copy(const struct fsal_context *context, struct fsal_open_file *from,
			  struct fsal_open_file *to, struct fsal_copy *copy)
{
	const struct fsal_operations *table = open_operations(to);

	return table->copy ? table->copy(context, from, to, copy) : FSAL_NOTSUPP;
}

enum fsal_error fsal_sync(struct fsal_file *file, struct fsal_open_file *written)
{
	enum fsal_error error = operations(file)->sync(file, written);

	file->first_covering_sync = 0;
	return error;
}

void fsal_defer_sync(struct fsal_file *file)
{
	file->first_covering_sync = file->volume->backend->syncs_begun + 1;
}

enum fsal_error fsal_lock(struct fsal_open_file *owner, const struct fsal_lock *lock)
{
	const struct fsal_operations *table = open_operations(owner);

	return table->lock ? table->lock(owner, lock) : FSAL_NOTSUPP;
}

enum fsal_error fsal_find_conflict(struct fsal_open_file *owner, struct fsal_lock *lock,
				   int32_t *process)
{
	const struct fsal_operations *table = open_operations(owner);

	return table->find_conflict ? table->find_conflict(owner, lock, process) : FSAL_NOTSUPP;
}
