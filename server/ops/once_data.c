/* Writing, copying and making holes at most once. */
#include <sodium.h>
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/ops/once.h"

enum {
	COMPARED_AT_ONCE = 256 * 1024
};

/* The file is read as its owner, since the caller may only have the right to write. */
static struct fsal_open_file *open_to_compare(const struct fsal_context *owner,
					      struct ops_object *file)
{
	struct fsal_open_file *opened;

	if (file->pin)
		return file->pin->opened;
	return fsal_open(owner, &file->file, FSAL_READING, &opened) ? NULL : opened;
}

static bool has_been_written(const struct ops_request *request, struct ops_object *file,
			     uint64_t offset, void *data, size_t length)
{
	struct fsal_context owner = { .uid = file->file.attr.uid };
	struct fsal_open_file *opened = open_to_compare(&owner, file);
	size_t got = length;

	if (!opened)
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
	struct name_lock lock;

	if (verdict != VERDICT_MAKE_IT)
		return once_result(verdict, FSAL_OK);
	name_lock_range(&request->ops->name_locks, &lock, &file->file, offset, wanted);
	if (intent_earlier(request->intent, STEP_CONTENT) == STEP_NOT_BEGUN) {
		intent_leave_out(request->intent, data, wanted);
		intent_save(request->intent, STEP_CONTENT, STEP_BEGUN, NULL, 0);
	}

	enum fsal_error error = fsal_write(&context, file->written, offset, data, length);

	if (!error && *length == wanted)
		intent_advance(request->intent, STEP_CONTENT, STEP_DONE);
	name_unlock(&request->ops->name_locks, &lock);
	return error;
}

bool once_begin(const struct ops_request *request, const struct ops_object *object,
		uint64_t *amount, enum fsal_error *error)
{
	enum intent_progress progress = intent_earlier(request->intent, STEP_CONTENT);
	struct file_note now = once_note_of(&object->file.attr);
	struct file_note before;

	*error = progress == STEP_DONE ? FSAL_OK : FSAL_TRY_LATER;
	if (progress == STEP_DONE) {
		intent_read_note(request->intent, STEP_CONTENT, amount, sizeof(*amount));
		return false;
	}
	if (progress == STEP_BEGUN) {
		intent_read_note(request->intent, STEP_CONTENT, &before, sizeof(before));
		if (once_is_unchanged(&before, &now) &&
		    once_found_unmade(request, STEP_CONTENT) == VERDICT_LEAVE_IT)
			return false;
	}
	/* A note of the file as it is now would make it look unchanged after another kill. */
	if (intent_earlier(request->intent, STEP_CONTENT) == STEP_NOT_BEGUN)
		intent_save(request->intent, STEP_CONTENT, STEP_BEGUN, &now, sizeof(now));
	return true;
}

void once_end(const struct ops_request *request, uint64_t amount, enum fsal_error error)
{
	if (!error)
		intent_save(request->intent, STEP_CONTENT, STEP_DONE, &amount, sizeof(amount));
}

static bool reads_as_zeros(struct ops_object *file, uint64_t offset, uint64_t end)
{
	struct fsal_context owner = { .uid = file->file.attr.uid };
	struct fsal_open_file *opened = open_to_compare(&owner, file);
	unsigned char *buffer = must_malloc(COMPARED_AT_ONCE);
	bool is_zero = opened != NULL;

	for (size_t length = 1; is_zero && length; offset += length) {
		enum fsal_error error = fsal_seek(opened, false, &offset);

		if (error == FSAL_NXIO || offset >= end)
			break;
		length =
			end - offset < COMPARED_AT_ONCE ? (size_t)(end - offset) : COMPARED_AT_ONCE;
		is_zero = !fsal_read(&owner, opened, offset, buffer, &length) &&
			  sodium_is_zero(buffer, length);
	}
	free(buffer);
	if (opened)
		ops_close_data(file, opened);
	return is_zero;
}

/* Data in the range of a file that has changed was either there before, or written into the hole.
 */
static bool may_have_filled_hole(const struct ops_request *request, struct ops_object *file,
				 uint64_t offset, uint64_t length)
{
	struct file_note now = once_note_of(&file->file.attr);
	struct file_note before;

	if (intent_earlier(request->intent, STEP_CONTENT) != STEP_BEGUN)
		return false;
	intent_read_note(request->intent, STEP_CONTENT, &before, sizeof(before));
	return !once_is_unchanged(&before, &now) && !reads_as_zeros(file, offset, offset + length);
}

enum fsal_error once_allocate(const struct ops_request *request, struct ops_object *file,
			      uint64_t offset, uint64_t length, bool punch_hole)
{
	struct fsal_context context = context_for(request, file);
	enum fsal_error error = FSAL_OK;

	if (punch_hole && may_have_filled_hole(request, file, offset, length))
		return once_result(once_found_unknown(request, file), FSAL_OK);
	if (!once_begin(request, file, &(uint64_t){ 0 }, &error))
		return error;
	error = fsal_allocate(&context, file->written, offset, length, punch_hole);
	once_end(request, 0, error);
	return error;
}
