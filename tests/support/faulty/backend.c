/* The wrapping back end. It knows the inner one only by its struct fsal_operations. */
#include "tests/support/faulty/backend.h"

#include <pthread.h>
#include <stdlib.h>

struct faulty_backend {
	struct fsal_backend base;
	struct fsal_operations operations;
	struct fsal_backend *inner;
	struct faulty_rules *rules;
	_Atomic uint64_t inner_failures; /* how many of the inner one's are counted in `base` */
	pthread_mutex_t volumes_lock;
	struct faulty_volume *volumes;
};

struct faulty_volume {
	struct fsal_volume base;
	struct fsal_volume *inner;
	_Atomic uint64_t path_hash;
	struct faulty_volume *next;
};

struct faulty_open_file {
	struct fsal_open_file base;
	struct fsal_open_file *inner;
};

/* What an operation is about. */
struct target {
	struct faulty_backend *backend;
	struct faulty_volume *volume; /* or NULL */
	uint64_t path_hash;
};

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

static struct target on_backend(const struct fsal_backend *backend, const char *path)
{
	return (struct target){ (struct faulty_backend *)backend, NULL, faulty_hash_path(path) };
}

static struct target on_volume(const struct fsal_volume *base)
{
	struct faulty_volume *volume = (struct faulty_volume *)base;

	return (struct target){ (struct faulty_backend *)base->backend, volume, volume->path_hash };
}

static struct fsal_backend *inner_backend(const struct fsal_backend *backend)
{
	return ((const struct faulty_backend *)backend)->inner;
}

static struct fsal_volume *inner_volume(const struct fsal_volume *volume)
{
	return ((const struct faulty_volume *)volume)->inner;
}

static struct fsal_open_file *inner_open_file(const struct fsal_open_file *opened)
{
	return opened ? ((const struct faulty_open_file *)opened)->inner : NULL;
}

static struct fsal_file *inner_file(const struct fsal_file *file)
{
	return file->held;
}

/* Callers read these two numbers from our structures, so they are copied after each operation. */
static void copy_inner_state(struct target target)
{
	struct faulty_backend *backend = target.backend;
	uint64_t counted = backend->inner_failures;
	uint64_t failures = backend->inner->sync_failures;

	while (counted < failures)
		if (atomic_compare_exchange_weak(&backend->inner_failures, &counted, failures)) {
			backend->base.sync_failures += failures - counted;
			break;
		}
	if (target.volume && target.volume->base.filesystem != target.volume->inner->filesystem)
		target.volume->base.filesystem = target.volume->inner->filesystem;
}

/* An injected failure of a sync stands for lost data, as a real one does. */
static enum fsal_error count_injected(struct target target, size_t operation, enum fsal_error error)
{
	if (error && (operation == FAULTY_OP(sync) || operation == FAULTY_OP(sync_volume)))
		target.backend->base.sync_failures++;
	return error;
}

static enum fsal_error before(struct target target, size_t operation)
{
	return count_injected(target, operation,
			      faulty_before(target.backend->rules, operation, target.path_hash));
}

static enum fsal_error after(struct target target, size_t operation, enum fsal_error error)
{
	copy_inner_state(target);
	if (error)
		return error;
	return count_injected(target, operation,
			      faulty_after(target.backend->rules, operation, target.path_hash));
}

#define INNER(target, name) (target).backend->inner->operations->name

/* Calls the inner operation between the rules, and gives its error or the injected one. */
#define FORWARD(on, name, ...) \
	({ \
		struct target target = on; \
		enum fsal_error injected = before(target, FAULTY_OP(name)); \
		injected ? injected \
			 : after(target, FAULTY_OP(name), INNER(target, name)(__VA_ARGS__)); \
	})

/* The same for an operation that cannot fail. `assignment` is "variable =", or empty. */
#define FORWARD_SURE(assignment, on, name, ...) \
	do { \
		struct target target = on; \
		before(target, FAULTY_OP(name)); \
		assignment INNER(target, name)(__VA_ARGS__); \
		after(target, FAULTY_OP(name), FSAL_OK); \
	} while (0)

/* Defines an operation that does nothing but FORWARD(). */
#define PLAIN(name, parameters, volume, ...) \
	static enum fsal_error faulty_##name parameters \
	{ \
		return FORWARD(on_volume(volume), name, __VA_ARGS__); \
	}

/* Stands in for the caller's observer, so that rules can act once that has been told. */
struct relay {
	struct fsal_observer base;
	struct fsal_observer *observer;
	struct fsal_context context;
	struct target target;
};

static void relay_announcement(struct fsal_observer *base, const struct fsal_id *name,
			       const struct fsal_id *new_name)
{
	const struct relay *relay = (const struct relay *)base;

	relay->observer->before(relay->observer, name, new_name);
	before(relay->target, FAULTY_ANNOUNCEMENT);
}

static const struct fsal_context *
relay_context(struct relay *relay, const struct fsal_context *context, const struct fsal_file *file)
{
	*relay = (struct relay){
		{ relay_announcement }, context->observer, *context, on_volume(file->volume)
	};
	relay->context.observer = context->observer ? &relay->base : NULL;
	return &relay->context;
}

#define RELAYED(file) relay_context(&(struct relay){ 0 }, context, file)

/* Short, to keep each definition below readable. */
#define CONTEXT const struct fsal_context *context
#define FILE_(name) struct fsal_file *name
#define OPENED struct fsal_open_file *opened

/* clang-format off */
PLAIN(root, (struct fsal_volume *volume, struct fsal_entry *root),
      volume, inner_volume(volume), root)
PLAIN(sync_volume, (struct fsal_volume *volume),
      volume, inner_volume(volume))
PLAIN(access, (CONTEXT, FILE_(file), unsigned *rights),
      file->volume, context, inner_file(file), rights)
PLAIN(setattr, (CONTEXT, FILE_(file), const struct fsal_new_attr *attr),
      file->volume, context, inner_file(file), attr)
PLAIN(readlink, (FILE_(file), char text[FSAL_PATH_MAX], size_t *length),
      file->volume, inner_file(file), text, length)
PLAIN(sync, (FILE_(file), OPENED),
      file->volume, inner_file(file), inner_open_file(opened))
PLAIN(space, (FILE_(file), struct fsal_space *space),
      file->volume, inner_file(file), space)
PLAIN(pathconf, (FILE_(file), struct fsal_pathconf *pathconf),
      file->volume, inner_file(file), pathconf)
PLAIN(quota, (FILE_(file), enum fsal_principal kind, uint32_t id, struct fsal_quota *quota),
      file->volume, inner_file(file), kind, id, quota)
PLAIN(get_acl, (FILE_(file), enum fsal_acl_kind kind, struct fsal_acl *acl),
      file->volume, inner_file(file), kind, acl)
PLAIN(set_acls, (CONTEXT, FILE_(file), const struct fsal_acl *const acls[FSAL_ACL_KINDS]),
      file->volume, context, inner_file(file), acls)
PLAIN(lookup, (CONTEXT, FILE_(directory), const char *name, struct fsal_entry *entry),
      directory->volume, context, inner_file(directory), name, entry)
PLAIN(path, (FILE_(file), char path[FSAL_PATH_MAX]),
      file->volume, inner_file(file), path)
PLAIN(make, (CONTEXT, FILE_(directory), const char *name, const struct fsal_new_file *what,
	     struct fsal_entry *entry),
      directory->volume, RELAYED(directory), inner_file(directory), name, what, entry)
PLAIN(remove, (CONTEXT, FILE_(directory), const char *name, bool is_directory),
      directory->volume, RELAYED(directory), inner_file(directory), name, is_directory)
PLAIN(rename, (CONTEXT, FILE_(from), const char *from_name, FILE_(to), const char *to_name),
      from->volume, RELAYED(from), inner_file(from), from_name, inner_file(to), to_name)
PLAIN(link, (CONTEXT, FILE_(file), FILE_(directory), const char *name),
      file->volume, RELAYED(file), inner_file(file), inner_file(directory), name)
PLAIN(list, (CONTEXT, FILE_(directory), struct fsal_listing *listing),
      directory->volume, context, inner_file(directory), listing)
PLAIN(may_open, (CONTEXT, FILE_(file), enum fsal_open_mode mode),
      file->volume, context, inner_file(file), mode)
PLAIN(read, (CONTEXT, OPENED, uint64_t offset, void *data, size_t *length),
      opened->volume, context, inner_open_file(opened), offset, data, length)
PLAIN(write, (CONTEXT, OPENED, uint64_t offset, const void *data, size_t *length),
      opened->volume, context, inner_open_file(opened), offset, data, length)
PLAIN(read_to_pipe, (OPENED, uint64_t offset, int pipe, size_t *length),
      opened->volume, inner_open_file(opened), offset, pipe, length)
PLAIN(lock, (OPENED, const struct fsal_lock *lock),
      opened->volume, inner_open_file(opened), lock)
PLAIN(find_conflict, (OPENED, struct fsal_lock *lock, int32_t *process),
      opened->volume, inner_open_file(opened), lock, process)
PLAIN(get_xattr, (CONTEXT, FILE_(file), const char *name, void *value, size_t *length),
      file->volume, context, inner_file(file), name, value, length)
PLAIN(list_xattrs, (CONTEXT, FILE_(file), char names[FSAL_XATTR_SIZE_MAX], size_t *length),
      file->volume, context, inner_file(file), names, length)
PLAIN(set_xattr, (CONTEXT, FILE_(file), const struct fsal_new_xattr *xattr),
      file->volume, context, inner_file(file), xattr)
PLAIN(seek, (OPENED, bool for_hole, uint64_t *offset),
      opened->volume, inner_open_file(opened), for_hole, offset)
PLAIN(allocate, (CONTEXT, OPENED, uint64_t offset, uint64_t length, bool punch_hole),
      opened->volume, context, inner_open_file(opened), offset, length, punch_hole)
PLAIN(copy, (CONTEXT, struct fsal_open_file *from, OPENED, struct fsal_copy *copy),
      opened->volume, context, inner_open_file(from), inner_open_file(opened), copy)
/* clang-format on */

static void faulty_free(struct fsal_backend *base)
{
	struct faulty_backend *backend = (struct faulty_backend *)base;
	struct faulty_volume *next;

	faulty_before(backend->rules, FAULTY_OP(free), 0);
	backend->inner->operations->free(backend->inner);
	faulty_after(backend->rules, FAULTY_OP(free), 0);
	for (struct faulty_volume *volume = backend->volumes; volume; volume = next) {
		next = volume->next;
		free(volume);
	}
	free(backend);
}

static bool faulty_can_act_as(const struct fsal_backend *backend, enum fsal_principal kind,
			      uint32_t id)
{
	bool can;

	FORWARD_SURE(can =, on_backend(backend, NULL), can_act_as, inner_backend(backend), kind,
		     id);
	return can;
}

static void faulty_act_as_self(struct fsal_backend *backend)
{
	FORWARD_SURE(, on_backend(backend, NULL), act_as_self, inner_backend(backend));
}

static struct fsal_stats faulty_stats(const struct fsal_backend *backend)
{
	struct fsal_stats stats;

	FORWARD_SURE(stats =, on_backend(backend, NULL), stats, inner_backend(backend));
	return stats;
}

static bool faulty_is_mount_point(struct fsal_backend *backend, const char *path)
{
	bool is;

	FORWARD_SURE(is =, on_backend(backend, path), is_mount_point, inner_backend(backend), path);
	return is;
}

static enum fsal_error faulty_probe(struct fsal_backend *backend, const char *path,
				    struct fsal_probe *probe)
{
	return FORWARD(on_backend(backend, path), probe, inner_backend(backend), path, probe);
}

static struct faulty_volume *wrap_volume(struct faulty_backend *backend, struct fsal_volume *inner)
{
	unsigned withheld = backend->operations.read_to_pipe ? 0 : FSAL_CAN_SPLICE;

	pthread_mutex_lock(&backend->volumes_lock);

	struct faulty_volume *volume = backend->volumes;

	while (volume && volume->inner != inner)
		volume = volume->next;
	if (!volume) {
		volume = allocate(sizeof(*volume));
		volume->base.backend = &backend->base;
		volume->base.id_kind = inner->id_kind;
		volume->base.capabilities = inner->capabilities & ~withheld;
		volume->base.filesystem = inner->filesystem;
		volume->inner = inner;
		volume->next = backend->volumes;
		backend->volumes = volume;
	}
	pthread_mutex_unlock(&backend->volumes_lock);
	return volume;
}

static enum fsal_error faulty_attach(struct fsal_backend *backend,
				     const struct fsal_volume_config *config,
				     struct fsal_volume **attached)
{
	struct fsal_volume *inner = NULL;
	enum fsal_error error = FORWARD(on_backend(backend, config->path), attach,
					inner_backend(backend), config, &inner);

	if (error)
		return error;

	struct faulty_volume *volume = wrap_volume((struct faulty_backend *)backend, inner);

	volume->path_hash = faulty_hash_path(config->path);
	*attached = &volume->base;
	return FSAL_OK;
}

static struct fsal_inode faulty_inode_of(const struct fsal_volume *volume, const struct fsal_id *id)
{
	struct fsal_inode inode;

	FORWARD_SURE(inode =, on_volume(volume), inode_of, inner_volume(volume), id);
	return inode;
}

static struct fsal_file *new_inner_file(struct fsal_file *file)
{
	struct fsal_file *inner = allocate(sizeof(*inner));

	inner->volume = inner_volume(file->volume);
	inner->id = file->id;
	inner->earlier_sync_failures = inner->volume->backend->sync_failures;
	file->held = inner;
	return inner;
}

static enum fsal_error copy_attr(struct fsal_file *file, enum fsal_error error)
{
	if (!error)
		file->attr = inner_file(file)->attr;
	return error;
}

static enum fsal_error faulty_find(const struct fsal_context *context, struct fsal_file *file)
{
	struct fsal_file *inner = new_inner_file(file);

	return copy_attr(file, FORWARD(on_volume(file->volume), find, context, inner));
}

static enum fsal_error faulty_find_opened(struct fsal_open_file *opened, struct fsal_file *file)
{
	struct fsal_file *inner = new_inner_file(file);

	return copy_attr(file, FORWARD(on_volume(file->volume), find_opened,
				       inner_open_file(opened), inner));
}

static enum fsal_error faulty_refresh(struct fsal_file *file)
{
	return copy_attr(file, FORWARD(on_volume(file->volume), refresh, inner_file(file)));
}

static void faulty_release(struct fsal_file *file)
{
	if (!file->held)
		return;
	FORWARD_SURE(, on_volume(file->volume), release, inner_file(file));
	free(file->held);
	file->held = NULL;
}

/* `inner` is set in spite of an error if that was injected after the operation. */
static enum fsal_error wrap_open_file(const struct fsal_file *file, struct fsal_open_file *inner,
				      enum fsal_error error, struct fsal_open_file **opened)
{
	if (error) {
		fsal_close(inner);
		return error;
	}

	struct faulty_open_file *wrapper = allocate(sizeof(*wrapper));

	*wrapper = (struct faulty_open_file){ { .volume = file->volume, .id = file->id }, inner };
	*opened = &wrapper->base;
	return FSAL_OK;
}

static enum fsal_error faulty_open(const struct fsal_context *context, struct fsal_file *file,
				   enum fsal_open_mode mode, struct fsal_open_file **opened)
{
	struct fsal_open_file *inner = NULL;
	enum fsal_error error =
		FORWARD(on_volume(file->volume), open, context, inner_file(file), mode, &inner);

	return wrap_open_file(file, inner, error, opened);
}

static enum fsal_error faulty_open_private(struct fsal_file *file, unsigned modes,
					   struct fsal_open_file **opened)
{
	struct fsal_open_file *inner = NULL;
	enum fsal_error error =
		FORWARD(on_volume(file->volume), open_private, inner_file(file), modes, &inner);

	return wrap_open_file(file, inner, error, opened);
}

static enum fsal_error faulty_open_delegated(struct fsal_file *file, struct fsal_open_file **opened)
{
	struct fsal_open_file *inner = NULL;
	enum fsal_error error =
		FORWARD(on_volume(file->volume), open_delegated, inner_file(file), &inner);

	return wrap_open_file(file, inner, error, opened);
}

static bool faulty_is_recalled(struct fsal_open_file *opened)
{
	bool is;

	FORWARD_SURE(is =, on_volume(opened->volume), is_recalled, inner_open_file(opened));
	return is;
}

static void faulty_checkpoint(struct fsal_backend *backend)
{
	FORWARD_SURE(, on_backend(backend, NULL), checkpoint, inner_backend(backend));
}

static int faulty_descriptor(struct fsal_open_file *opened)
{
	int fd;

	FORWARD_SURE(fd =, on_volume(opened->volume), descriptor, inner_open_file(opened));
	return fd;
}

static enum fsal_error faulty_adopt(struct fsal_volume *volume, const struct fsal_id *id, int fd,
				    unsigned *modes, struct fsal_open_file **opened)
{
	struct fsal_open_file *inner = NULL;
	enum fsal_error error =
		FORWARD(on_volume(volume), adopt, inner_volume(volume), id, fd, modes, &inner);

	return wrap_open_file(&(struct fsal_file){ volume, *id, .held = NULL }, inner, error,
			      opened);
}

static void faulty_close(struct fsal_open_file *opened)
{
	FORWARD_SURE(, on_volume(opened->volume), close, inner_open_file(opened));
	free(opened);
}

/* An operation is left out if the inner back end lacks it, or if the test has omitted it. */
#define ROW(name) \
	.name = inner->operations->name && !rules->omitted[FAULTY_OP(name)] ? faulty_##name : NULL

struct fsal_backend *faulty_wrap(struct fsal_backend *inner, struct faulty_rules *rules)
{
	struct faulty_backend *backend = allocate(sizeof(*backend));

	_Static_assert(FAULTY_OPERATIONS == 50, "each operation needs a row here");
	/* clang-format off */
	backend->operations = (struct fsal_operations){
		ROW(free), ROW(can_act_as), ROW(act_as_self), ROW(is_mount_point),
		ROW(probe), ROW(attach), ROW(inode_of), ROW(root), ROW(sync_volume),
		ROW(find), ROW(find_opened), ROW(release), ROW(refresh), ROW(access), ROW(setattr),
		ROW(readlink), ROW(sync), ROW(space), ROW(pathconf),
		ROW(lookup), ROW(path), ROW(make), ROW(remove), ROW(rename), ROW(link), ROW(list),
		ROW(may_open), ROW(open), ROW(open_private), ROW(close), ROW(read), ROW(write),
		ROW(read_to_pipe), ROW(lock), ROW(find_conflict), ROW(get_acl), ROW(set_acls),
		ROW(get_xattr), ROW(list_xattrs), ROW(set_xattr), ROW(seek), ROW(allocate), ROW(copy),
		ROW(open_delegated), ROW(is_recalled), ROW(quota), ROW(stats),
		ROW(checkpoint), ROW(descriptor), ROW(adopt),
	};
	/* clang-format on */
	backend->base.operations = &backend->operations;
	backend->base.acts_as_callers = inner->acts_as_callers;
	backend->inner = inner;
	backend->rules = rules;
	pthread_mutex_init(&backend->volumes_lock, NULL);
	return &backend->base;
}
