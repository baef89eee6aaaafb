/*
 * The back end's changes, made at most once even across a kill. Each notes what it has found in the
 * request's intent before its system call. When the call is settled, each looks at the filesystem:
 *
 * - If the change was made, it succeeds without doing anything.
 * - If not, it gives FSAL_TRY_LATER, which leaves the change to the client's retry. If an earlier
 *   step of the call was made, it makes the change now.
 * - If someone else has changed the same thing, it takes the answer that destroys nothing.
 * - If success might be untrue and another try might destroy something, it gives FSAL_IO.
 */
#pragma once

#include "server/ops/internal.h"

/*
 * once_names.c
 */

/* With FSAL_EXIST, *is_foreign tells that the name was taken while the call was unfinished. */
enum fsal_error once_make(const struct ops_request *request, struct ops_object *directory,
			  const char *name, const struct fsal_new_file *what,
			  struct fsal_entry *entry, bool *is_foreign);

enum fsal_error once_remove(const struct ops_request *request, struct ops_object *directory,
			    const char *name, bool is_directory);
enum fsal_error once_rename(const struct ops_request *request, struct ops_object *from,
			    const char *from_name, struct ops_object *to, const char *to_name);
enum fsal_error once_link(const struct ops_request *request, struct ops_object *file,
			  struct ops_object *directory, const char *name);

/*
 * once_attributes.c
 */

enum fsal_error once_setattr(const struct ops_request *request, struct ops_object *object,
			     const struct fsal_new_attr *attr);
enum fsal_error once_set_xattr(const struct ops_request *request, struct ops_object *object,
			       const struct fsal_new_xattr *xattr);

enum fsal_error once_set_acls(const struct ops_request *request, struct ops_object *object,
			      const struct fsal_acl *const acls[FSAL_ACL_KINDS]);

/*
 * once_data.c. The file's `written` must be open.
 */

enum fsal_error once_write(const struct ops_request *request, struct ops_object *file,
			   uint64_t offset, const void *data, size_t *length);
enum fsal_error once_allocate(const struct ops_request *request, struct ops_object *file,
			      uint64_t offset, uint64_t length, bool punch_hole);

/*
 * These two go around a copy, which is made again if it may have been cut short. The first gives
 * false if it is not to be made, and then sets *error. `amount` is for the reply.
 */
bool once_begin(const struct ops_request *request, const struct ops_object *object,
		uint64_t *amount, enum fsal_error *error);
void once_end(const struct ops_request *request, uint64_t amount, enum fsal_error error);

/*
 * once.c
 */

/*
 * A call that is being settled must not give up on FSAL_TRY_LATER, or its retry would run it twice.
 * Then this pauses and gives true, for ten minutes in all. The call has a thread of its own.
 */
bool once_waits_out(const struct ops_request *request, enum fsal_error error);

/* A file as it was before a change. The times are in nanoseconds. */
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

uint64_t once_in_ns(struct timespec time);
struct file_note once_note_of(const struct fsal_attr *attr);
bool once_is_unchanged(const struct file_note *before, const struct file_note *now);

enum verdict {
	VERDICT_MAKE_IT,
	VERDICT_LEAVE_IT,
	VERDICT_MADE,
	VERDICT_REFUSED, /* as the name is taken, or gone */
	VERDICT_UNKNOWN,
};

/* Each gives the verdict for what settling has found, and records that in the intent. */
enum verdict once_found_unmade(const struct ops_request *request, enum intent_step step);
enum verdict once_found_made(const struct ops_request *request, enum intent_step step);
enum verdict once_found_conflict(const struct ops_request *request, enum intent_step step,
				 const struct ops_object *object, enum verdict verdict);
enum verdict once_found_unknown(const struct ops_request *request, const struct ops_object *object);

/* Only counts and logs one. */
void once_count_conflict(const struct ops_request *request, const struct ops_object *object);

/* The result of a step that is not to be made. */
static inline enum fsal_error once_result(enum verdict verdict, enum fsal_error refusal)
{
	return verdict == VERDICT_MADE      ? FSAL_OK
	       : verdict == VERDICT_REFUSED ? refusal
	       : verdict == VERDICT_UNKNOWN ? FSAL_IO
					    : FSAL_TRY_LATER;
}
