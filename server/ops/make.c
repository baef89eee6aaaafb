/* Creating files of every type. */
#include <string.h>
#include <sys/stat.h>

#include "server/ops/once.h"

enum {
	DEFAULT_MODE = 0644,
	DEFAULT_DIRECTORY_MODE = 0755,
	EXCLUSIVE_MODE = 0600, /* until the client's SETATTR */
	RACES_MAX = 4,
	TOP_BIT_STEP = 100 * 1000 * 1000,
};

/*
 * An exclusive CREATE keeps its verifier in the file's times (RFC 1813, 3.3.8). Some filesystems
 * hold only 31 bits of seconds, so each half's top bit goes into the nanoseconds.
 */
static struct timespec time_for(uint32_t half)
{
	return (struct timespec){ half & INT32_MAX, (long)TOP_BIT_STEP * (1 + (half >> 31)) };
}

static bool time_holds(struct timespec time, struct timespec expected)
{
	bool lacks_nanoseconds = time.tv_nsec == 0;

	return time.tv_sec == expected.tv_sec &&
	       (lacks_nanoseconds || time.tv_nsec == expected.tv_nsec);
}

struct plan {
	struct name name;
	struct fsal_new_file file;
	struct timespec times[2];
	char target[FSAL_PATH_MAX];
};

static enum fsal_error read_target(struct ops_bytes bytes, char target[FSAL_PATH_MAX])
{
	if (bytes.length >= FSAL_PATH_MAX)
		return FSAL_NAMETOOLONG;
	if (!bytes.length || memchr(bytes.data, '\0', bytes.length))
		return FSAL_INVAL;
	memcpy(target, bytes.data, bytes.length);
	target[bytes.length] = '\0';
	return FSAL_OK;
}

static enum fsal_error make_plan(struct ops_bytes name, const struct ops_new_file *what,
				 struct plan *plan)
{
	enum fsal_error error = ops_read_name(name, &plan->name);

	if (error || ops_name_is_dots(&plan->name))
		return error ? error : FSAL_EXIST;
	plan->file = (struct fsal_new_file){
		.type = what->type,
		.mode = what->type == FSAL_DIRECTORY ? DEFAULT_DIRECTORY_MODE : DEFAULT_MODE,
		.umask = what->umask,
		.target = plan->target,
		.device = what->device,
	};
	if (what->attr.fields & FSAL_SET_MODE)
		plan->file.mode = what->attr.mode & ALLPERMS;
	if (what->if_exists == OPS_REUSE_IF_VERIFIED) {
		plan->times[0] = time_for((uint32_t)(what->verifier >> 32));
		plan->times[1] = time_for((uint32_t)what->verifier);
		plan->file.times = plan->times;
		if (!(what->attr.fields & FSAL_SET_MODE))
			plan->file.mode = EXCLUSIVE_MODE;
	}
	error = ops_check_new_attr(&what->attr);
	return !error && what->type == FSAL_SYMLINK ? read_target(what->target, plan->target)
						    : error;
}

static enum fsal_error reuse(const struct fsal_context *context, struct fsal_file *directory,
			     const struct plan *plan, struct fsal_entry *entry)
{
	const struct fsal_attr *attr = &entry->attr;
	enum fsal_error error = fsal_lookup(context, directory, plan->name.text, entry);

	if (error)
		return error == FSAL_OTHER_VOLUME ? FSAL_EXIST : error;
	if (attr->type != FSAL_REGULAR)
		return FSAL_EXIST;
	if (plan->file.times &&
	    !(time_holds(attr->atime, plan->times[0]) && time_holds(attr->mtime, plan->times[1])))
		return FSAL_EXIST;
	return FSAL_OK;
}

/* Where the file has come from. */
enum origin {
	WAS_THERE,
	IS_NEW,
	IS_FOREIGN, /* someone else made it while the call was cut off, so it is left as it is */
};

static enum fsal_error make_or_reuse(const struct ops_request *request,
				     struct ops_object *directory, const struct plan *plan,
				     bool may_reuse, struct fsal_entry *entry, enum origin *origin)
{
	struct fsal_context context = context_for(request, directory);

	/* The name may be removed between the two steps. */
	for (int race = 0; race < RACES_MAX; race++) {
		bool is_foreign;
		enum fsal_error error = once_make(request, directory, plan->name.text, &plan->file,
						  entry, &is_foreign);

		*origin = !error ? IS_NEW : is_foreign ? IS_FOREIGN : WAS_THERE;
		if (error != FSAL_EXIST || !may_reuse)
			return error;
		error = reuse(&context, &directory->file, plan, entry);
		if (error != FSAL_NOENT)
			return error;
	}
	return FSAL_TRY_LATER;
}

/* The attributes that were asked for, and that creating the file has not set. */
static unsigned fields_left(const struct fsal_context *context, const struct fsal_new_attr *wanted,
			    const struct fsal_attr *attr, bool is_new)
{
	unsigned fields = wanted->fields & (FSAL_SET_ATIME | FSAL_SET_MTIME);

	if (!is_new)
		return wanted->fields & FSAL_SET_SIZE;
	if (attr->type == FSAL_REGULAR && wanted->size)
		fields |= wanted->fields & FSAL_SET_SIZE;

	/* Some clients always name an owner. As on Linux, only root's choice is applied. */
	if (context->uid == 0 && attr->uid == 0) {
		fields |= wanted->fields & (FSAL_SET_UID | FSAL_SET_GID);
		if (attr->type == FSAL_REGULAR && wanted->mode & (S_ISUID | S_ISGID))
			fields |= wanted->fields & FSAL_SET_MODE;
	}
	return fields;
}

/* Sets the remaining attributes, and notes whether the file needs a sync of its own. */
static enum fsal_error complete(const struct ops_request *request, const struct ops_new_file *what,
				struct ops_object *made, bool is_new)
{
	struct fsal_context context = context_for(request, made);
	const struct fsal_attr attr = made->file.attr;
	struct fsal_new_attr rest = what->attr;
	struct ops_change unused;
	bool needs_sync = !made->grant.options.async && needs_own_sync(made);

	rest.fields = fields_left(&context, &what->attr, &attr, is_new);
	rest.mode &= ~what->umask;
	if (!rest.fields && !needs_sync)
		return FSAL_OK;

	enum fsal_error error =
		fsal_find(&context, made->location.files, &made->location.id, &made->file);

	if (error) {
		made->file.attr = attr;

		/* Another client may have removed it already, but it was made. */
		return error == FSAL_STALE ? FSAL_OK : error;
	}
	mark_changed(made);
	return rest.fields ? ops_setattr(request, made, &rest, &unused) : FSAL_OK;
}

enum fsal_error ops_make(const struct ops_request *request, struct ops_object *directory,
			 struct ops_bytes name, const struct ops_new_file *what,
			 struct ops_object *made, struct ops_change *change)
{
	struct pending_change pending = ops_begin_reported_change(request, directory, change);
	struct fsal_entry entry;
	struct plan plan;
	enum origin origin = WAS_THERE;
	enum fsal_error error = make_plan(name, what, &plan);

	ops_trace_name(request, directory, name);
	if (!error)
		error = make_or_reuse(request, directory, &plan, what->if_exists != OPS_FAIL,
				      &entry, &origin);

	bool is_new = origin == IS_NEW;

	ops_end_change(&pending, error ? error : is_new ? FSAL_OK : FSAL_EXIST);

	/* After an I/O error, the name may be there all the same. */
	if (!error || error == FSAL_IO)
		mark_changed(directory);
	if (error)
		return error;
	ops_object_for_entry(request, directory, &entry, made);
	if (origin != IS_FOREIGN)
		error = complete(request, what, made, is_new);
	return is_new ? ops_error_after_change(error) : error;
}
