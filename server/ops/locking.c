/* Who may lock what. */
#include "server/base/counters.h"
#include "server/base/log.h"
#include "server/ops/internal.h"

enum fsal_error ops_check_lock(const struct ops_request *request, struct ops_object *object,
			       enum ops_lock_use use)
{
	enum fsal_error error = ops_check(request, object, EXPORT_TO_PROBE);
	struct ops_request asker = *request;

	if (error || use == OPS_TO_UNLOCK)
		return error;
	if (asker.caller.flavor == EXPORT_AUTH_NONE && !object->grant.readable) {
		if (!object->grant.options.insecure_locks) {
			counter_add(COUNT_REFUSALS);
			log_limited("refused %s at %s: its lock calls name no user: add "
				    "`insecure_locks`",
				    address_show(asker.caller.address).text,
				    handles_path_of(&object->location));
			return FSAL_ACCES;
		}

		/* This only selects `ro` or `rw`: `insecure_locks` skips file permissions. */
		asker.caller.flavor = EXPORT_AUTH_SYS;
	}
	return ops_check(&asker, object,
			 use == OPS_TO_LOCK_EXCLUSIVE ? EXPORT_TO_CHANGE : EXPORT_TO_READ);
}

/* An exclusive lock needs write permission. A shared one needs read or write permission. */
static enum fsal_error check_file_rights(const struct ops_request *request,
					 struct ops_object *object, enum ops_lock_use use)
{
	struct fsal_context context = context_for(request, object);

	if (object->file.attr.type != FSAL_REGULAR)
		return FSAL_INVAL;
	if (object->grant.options.insecure_locks ||
	    (use == OPS_TO_LOCK_SHARED && !fsal_may_open(&context, &object->file, FSAL_READING)))
		return FSAL_OK;
	return fsal_may_open(&context, &object->file, FSAL_WRITING);
}

enum fsal_error ops_prepare_lock(const struct ops_request *request, struct ops_object *object,
				 enum ops_lock_use use, struct lock_request *lock)
{
	const struct location *location = &object->location;
	enum fsal_error error = FSAL_OK;

	if (use != OPS_TO_UNLOCK) {
		error = ops_find_file(request, object);
		if (!error)
			error = check_file_rights(request, object, use);
		lock->file = &object->file;
	}
	lock->inode = ops_inode(object);
	lock->export_path = handles_path_of(location);
	lock->handle = ops_handle_bytes(object);
	return error;
}
