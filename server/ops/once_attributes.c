/* Changing a file's attributes, extended attributes and ACLs at most once. */
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/ops/once.h"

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
	check_field(&left, FSAL_SET_ATIME, now->atime == once_in_ns(wanted->atime), true);
	check_field(&left, FSAL_SET_MTIME, now->mtime == once_in_ns(wanted->mtime),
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
	struct file_note now = once_note_of(&object->file.attr);
	struct file_note before;

	if (progress != STEP_BEGUN)
		return progress == STEP_DONE ? VERDICT_MADE : VERDICT_MAKE_IT;
	intent_read_note(request->intent, STEP_ATTRIBUTES, &before, sizeof(before));
	if (once_is_unchanged(&before, &now))
		return once_found_unmade(request, STEP_ATTRIBUTES);

	/* A file that is no shorter has been written to, either after its truncation or instead. */
	if (attr->fields & FSAL_SET_SIZE && attr->size < before.size && now.size >= before.size &&
	    now.fileid == before.fileid && now.mtime != before.mtime)
		return once_found_unknown(request, object);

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
	struct file_note before = once_note_of(&object->file.attr);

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

/*
 * ACLs. Each of the two is set by a system call of its own, and is noted as a digest.
 */

static uint64_t digest_of_acl(const struct fsal_acl *acl)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < acl->count; i++) {
		struct fsal_acl_entry entry = acl->entries[i];

		if (entry.tag != FSAL_ACL_USER && entry.tag != FSAL_ACL_GROUP)
			entry.id = 0;
		sum += XXH3_64bits(&entry, sizeof(entry));
	}
	return sum;
}

static uint64_t present_acl(struct ops_object *object, enum fsal_acl_kind kind)
{
	struct fsal_acl acl;

	if (fsal_get_acl(&object->file, kind, &acl))
		return 0;

	uint64_t digest = digest_of_acl(&acl);

	free(acl.entries);
	return digest;
}

/* Takes those out of `left` that have changed since they were noted. */
static enum verdict settle_acls(const struct ops_request *request, const struct ops_object *object,
				const uint64_t now[FSAL_ACL_KINDS],
				const struct fsal_acl *left[FSAL_ACL_KINDS])
{
	enum intent_progress progress = intent_earlier(request->intent, STEP_CONTENT);
	uint64_t before[FSAL_ACL_KINDS];
	bool has_changed = false;
	bool has_conflict = false;

	if (!request->intent || progress != STEP_BEGUN)
		return progress == STEP_DONE ? VERDICT_MADE : VERDICT_MAKE_IT;
	intent_read_note(request->intent, STEP_CONTENT, before, sizeof(before));
	for (unsigned kind = 0; kind < FSAL_ACL_KINDS; kind++) {
		if (!left[kind] || now[kind] == before[kind])
			continue;
		has_changed = true;
		has_conflict |= left[kind]->count && now[kind] != digest_of_acl(left[kind]);
		left[kind] = NULL;
	}
	if (!has_changed)
		return once_found_unmade(request, STEP_CONTENT);
	if (has_conflict)
		once_count_conflict(request, object);
	request->intent->has_begun = true;
	return VERDICT_MAKE_IT;
}

enum fsal_error once_set_acls(const struct ops_request *request, struct ops_object *object,
			      const struct fsal_acl *const acls[FSAL_ACL_KINDS])
{
	struct fsal_context context = context_for(request, object);
	const struct fsal_acl *left[FSAL_ACL_KINDS];
	uint64_t now[FSAL_ACL_KINDS];

	for (unsigned kind = 0; kind < FSAL_ACL_KINDS; kind++) {
		left[kind] = acls[kind];
		now[kind] = acls[kind] && request->intent ? present_acl(object, kind) : 0;
	}

	enum verdict verdict = settle_acls(request, object, now, left);

	if (verdict != VERDICT_MAKE_IT)
		return once_result(verdict, FSAL_OK);
	if (intent_earlier(request->intent, STEP_CONTENT) == STEP_NOT_BEGUN)
		intent_save(request->intent, STEP_CONTENT, STEP_BEGUN, now, sizeof(now));

	enum fsal_error error = fsal_set_acls(&context, &object->file, left);

	if (!error)
		intent_advance(request->intent, STEP_CONTENT, STEP_DONE);
	return error;
}
