/*
 * The back end's changes, made at most once even across a kill. Each notes what it has found in the
 * request's intent before its system call. When the call is settled, each looks at the filesystem:
 *
 *	the change was made		it succeeds without doing anything
 *	it was not			it gives FSAL_TRY_LATER, which leaves it to the client's
 *retry, or makes it if an earlier step of the call was made
 *	someone else has changed it	it takes the answer that destroys nothing, and counts that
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
 * once_files.c
 */

enum fsal_error once_setattr(const struct ops_request *request, struct ops_object *object,
			     const struct fsal_new_attr *attr);
enum fsal_error once_set_xattr(const struct ops_request *request, struct ops_object *object,
			       const struct fsal_new_xattr *xattr);

/* The file's `written` must be open. */
enum fsal_error once_write(const struct ops_request *request, struct ops_object *file,
			   uint64_t offset, const void *data, size_t *length);

/*
 * These two go around a change that does no harm if it is made again before anything is served. The
 * first gives false if it is not to be made, and then sets *error. `amount` is for the reply.
 */
bool once_begin(const struct ops_request *request, const struct ops_object *object,
		uint64_t *amount, enum fsal_error *error);
void once_end(const struct ops_request *request, uint64_t amount, enum fsal_error error);

/*
 * once.c: what those two share
 */

enum verdict {
	VERDICT_MAKE_IT,
	VERDICT_LEAVE_IT,
	VERDICT_MADE,
	VERDICT_REFUSED, /* as the name is taken, or gone */
};

/* Each gives the verdict for what settling has found, and records that in the intent. */
enum verdict once_found_unmade(const struct ops_request *request, enum intent_step step);
enum verdict once_found_made(const struct ops_request *request, enum intent_step step);
enum verdict once_found_conflict(const struct ops_request *request, enum intent_step step,
				 const struct ops_object *object, enum verdict verdict);

/* Only counts and logs one. */
void once_count_conflict(const struct ops_request *request, const struct ops_object *object);

/* The result of a step that is not to be made. */
static inline enum fsal_error once_result(enum verdict verdict, enum fsal_error refusal)
{
	return verdict == VERDICT_MADE      ? FSAL_OK
	       : verdict == VERDICT_REFUSED ? refusal
					    : FSAL_TRY_LATER;
}
