/* Changing a file's attributes, data and extended attributes at most once. */
#include <assert.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/ops/once.h"

/* A file as it was before the change. The times are in nanoseconds. */
struct file_note {
	uint64_t fileid;
	uint64_t size;
	uint64_t atime;
	uint64_t mtime;
	uint64_t ctime;
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	uint32_t unused;
};

static_assert(sizeof(struct file_note) == 56, "the format is fixed");

static uint64_t in_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static struct file_note note_of(const struct fsal_attr *attr)
{
	return (struct file_note){ attr->fileid,       attr->size,         in_ns(attr->atime),
				   in_ns(attr->mtime), in_ns(attr->ctime), attr->mode,
				   attr->uid,          attr->gid,          0 };
}

/* The ctime alone would miss a change within one tick of the clock. */
static bool is_unchanged(const struct file_note *before, const struct file_note *now)
{
	return before->fileid == now->fileid && before->ctime == now->ctime &&
	       before->mtime == now->mtime && before->size == now->size &&
	       before->mode == now->mode && before->uid == now->uid && before->gid == now->gid;
}

/*
 * Attributes
 */

struct leftovers {
	unsigned fields;
	bool has_conflict;
};

/* A field that has neither its former value nor the wanted one has been set by someone else. */
static void check_field(struct leftovers *left, unsigned field, bool is_as_wanted,
			bool is_as_before)
{
	if (!(left->fields & field) || (is_as_before && !is_as_wanted))
		return;
	left->has_conflict |= !is_as_wanted;
	left->fields &= ~field;
}

/* A truncation sets the mtime, and both it and a change of owner may clear set-user-ID. */
static struct leftovers leftovers_of(const struct fsal_new_attr *wanted,
				     const struct file_note *before, const struct file_note *now)
{
	struct leftovers left = { wanted->fields, false };
	bool was_truncated = wanted->fields & FSAL_SET_SIZE && now->size == wanted->size;
	bool keeps_mtime = now->mtime == before->mtime;
	uint32_t cleared = before->mode & ~now->mode & (S_ISUID | S_ISGID);

	if (now->fileid != before->fileid)
		return (struct leftovers){ 0, true };
	check_field(&left, FSAL_SET_SIZE, was_truncated, now->size == before->size && keeps_mtime);
	check_field(&left, FSAL_SET_UID, now->uid == wanted->uid, now->uid == before->uid);
	check_field(&left, FSAL_SET_GID, now->gid == wanted->gid, now->gid == before->gid);
	check_field(&left, FSAL_SET_ATIME, now->atime == in_ns(wanted->atime), true);
	check_field(&left, FSAL_SET_MTIME, now->mtime == in_ns(wanted->mtime),
		    keeps_mtime || was_truncated);
	/* The mode is set after the owner, so it may be as wanted and yet have to be set again. */
	check_field(&left, FSAL_SET_MODE,
		    now->mode == (wanted->mode & ALLPERMS) &&
			    !(left.fields & (FSAL_SET_UID | FSAL_SET_GID | FSAL_SET_SIZE)),
		    (now->mode | cleared) == before->mode ||
			    now->mode == (wanted->mode & ALLPERMS));
	return left;
}

/* It takes up to four system calls, so *attr is narrowed to those that are still to be made. */
static enum verdict settle_setattr(const struct ops_request *request,
				   const struct ops_object *object, struct fsal_new_attr *attr)
{
	enum intent_progress progress = intent_earlier(request->intent, STEP_ATTRIBUTES);
	struct file_note now = note_of(&object->file.attr);
	struct file_note before;

	if (progress != STEP_BEGUN)
		return progress == STEP_DONE ? VERDICT_MADE : VERDICT_MAKE_IT;
	intent_read_note(request->intent, STEP_ATTRIBUTES, &before, sizeof(before));
	if (is_unchanged(&before, &now))
		return once_found_unmade(request, STEP_ATTRIBUTES);

	struct leftovers left = leftovers_of(attr, &before, &now);

	if (left.has_conflict)
		once_count_conflict(request, object);
	attr->fields = left.fields;
	request->intent->has_begun = true;
	return VERDICT_MAKE_IT;
}

/* After an error the step stays begun, since part of it may have been made. */
enum fsal_error once_setattr(const struct ops_request *request, struct ops_object *object,
			     const struct fsal_new_attr *attr)
{
	struct fsal_context context = context_for(request, object);
	struct fsal_new_attr left = *attr;
	enum verdict verdict = settle_setattr(request, object, &left);
	struct file_note before = note_of(&object->file.attr);

	if (verdict != VERDICT_MAKE_IT)
		return once_result(verdict, FSAL_OK);
	if (intent_earlier(request->intent, STEP_ATTRIBUTES) == STEP_NOT_BEGUN)
		intent_save(request->intent, STEP_ATTRIBUTES, STEP_BEGUN, &before, sizeof(before));

	enum fsal_error error = fsal_setattr(&context, &object->file, &left);

	if (!error)
		intent_advance(request->intent, STEP_ATTRIBUTES, STEP_DONE);
	return error;
}

/*
 * Data
 */

/* The file is read as its owner, since the caller may only have the right to write. */
static bool has_been_written(const struct ops_request *request, struct ops_object *file,
			     uint64_t offset, void *data, size_t length)
{
	struct fsal_context owner = { .uid = file->file.attr.uid };
	struct fsal_open_file *opened = file->pin ? file->pin->opened : NULL;
	size_t got = length;

	if (!opened && fsal_open(&owner, &file->file, FSAL_READING, &opened))
		return false;

	bool has_all = !fsal_read(&owner, opened, offset, data, &got) && got == length;

	ops_close_data(file, opened);
	return has_all && request->intent->has_its_arguments(request->intent->context);
}

/*
 * If the file has the call's data, that is written again, so that a sync which had failed is not
 * taken for done. If it has not, either the write was not made or a later one has replaced it.
 */
static enum verdict settle_write(const struct ops_request *request, struct ops_object *file,
				 uint64_t offset, const void *data, size_t length)
{
	bool is_done = intent_earlier(request->intent, STEP_CONTENT) == STEP_DONE;

	if (!intent_is_settling(request->intent))
		return VERDICT_MAKE_IT;
	if (!intent_has_left_out(request->intent, data))
		return is_done ? VERDICT_MADE : VERDICT_MAKE_IT;
	if (has_been_written(request, file, offset, (void *)data, length))
		return VERDICT_MAKE_IT;
	return is_done ? VERDICT_MADE : VERDICT_LEAVE_IT;
}

enum fsal_error once_write(const struct ops_request *request, struct ops_object *file,
			   uint64_t offset, const void *data, size_t *length)
{
	struct fsal_context context = context_for(request, file);
	enum verdict verdict = settle_write(request, file, offset, data, *length);
	size_t wanted = *length;

	if (verdict != VERDICT_MAKE_IT)
		return once_result(verdict, FSAL_OK);
	if (intent_earlier(request->intent, STEP_CONTENT) == STEP_NOT_BEGUN) {
		intent_leave_out(request->intent, data, wanted);
		intent_save(request->intent, STEP_CONTENT, STEP_BEGUN, NULL, 0);
	}

	enum fsal_error error = fsal_write(&context, file->written, offset, data, length);

	if (!error && *length == wanted)
		intent_advance(request->intent, STEP_CONTENT, STEP_DONE);
	return error;
}

bool once_begin(const struct ops_request *request, const struct ops_object *object,
		uint64_t *amount, enum fsal_error *error)
{
	enum intent_progress progress = intent_earlier(request->intent, STEP_CONTENT);
	struct file_note now = note_of(&object->file.attr);
	struct file_note before;

	*error = progress == STEP_DONE ? FSAL_OK : FSAL_TRY_LATER;
	if (progress == STEP_DONE) {
		intent_read_note(request->intent, STEP_CONTENT, amount, sizeof(*amount));
		return false;
	}
	if (progress == STEP_BEGUN) {
		intent_read_note(request->intent, STEP_CONTENT, &before, sizeof(before));
		if (is_unchanged(&before, &now) &&
		    once_found_unmade(request, STEP_CONTENT) == VERDICT_LEAVE_IT)
			return false;
	}
	intent_save(request->intent, STEP_CONTENT, STEP_BEGUN, &now, sizeof(now));
	return true;
}

void once_end(const struct ops_request *request, uint64_t amount, enum fsal_error error)
{
	if (!error)
		intent_save(request->intent, STEP_CONTENT, STEP_DONE, &amount, sizeof(amount));
}

/*
 * Extended attributes. A value is noted as its digest, which is 0 only if there is none.
 */

static uint64_t digest_of(const void *value, size_t length)
{
	return XXH3_64bits(value, length) | 1;
}

/* It is read as root, since the caller may only have the right to write. */
static uint64_t present_value(struct ops_object *object, const char *name)
{
	const struct fsal_context as_root = { .uid = 0 };
	size_t length = FSAL_XATTR_SIZE_MAX;
	void *value = must_malloc(length);
	uint64_t digest = fsal_get_xattr(&as_root, &object->file, name, value, &length)
				  ? 0
				  : digest_of(value, length);

	free(value);
	return digest;
}

static enum verdict settle_xattr(const struct ops_request *request, struct ops_object *object,
				 const struct fsal_new_xattr *xattr, uint64_t now)
{
	enum intent_progress progress = intent_earlier(request->intent, STEP_CONTENT);
	uint64_t wanted =
		xattr->action == FSAL_XATTR_REMOVE ? 0 : digest_of(xattr->value, xattr->length);
	uint64_t before;

	if (progress != STEP_BEGUN)
		return progress == STEP_DONE ? VERDICT_MADE : VERDICT_MAKE_IT;
	intent_read_note(request->intent, STEP_CONTENT, &before, sizeof(before));
	if (now == before)
		return once_found_unmade(request, STEP_CONTENT);
	if (now == wanted)
		return once_found_made(request, STEP_CONTENT);
	return once_found_conflict(request, STEP_CONTENT, object,
				   xattr->action == FSAL_XATTR_CREATE ? VERDICT_REFUSED
								      : VERDICT_MADE);
}

enum fsal_error once_set_xattr(const struct ops_request *request, struct ops_object *object,
			       const struct fsal_new_xattr *xattr)
{
	struct fsal_context context = context_for(request, object);
	struct name_lock lock;

	name_lock(&request->ops->name_locks, &lock, name_lock_key(&object->file, xattr->name));

	uint64_t now = request->intent ? present_value(object, xattr->name) : 0;
	enum verdict verdict = settle_xattr(request, object, xattr, now);
	enum fsal_error error = once_result(verdict, FSAL_EXIST);

	if (verdict == VERDICT_MAKE_IT) {
		intent_save(request->intent, STEP_CONTENT, STEP_BEGUN, &now, sizeof(now));
		error = fsal_set_xattr(&context, &object->file, xattr);
		intent_advance(request->intent, STEP_CONTENT, error ? STEP_NOT_BEGUN : STEP_DONE);
	}
	name_unlock(&request->ops->name_locks, &lock);
	return error;
}
