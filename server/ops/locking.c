/* Who may lock what. */
#include "server/base/counters.h"
#include "server/base/log.h"
#include "server/ops/internal.h"

enum fsal_error ops_admit_lock(struct ops_request *request, struct ops_bytes handle,
			       enum ops_lock_use use)
{
	struct exports *exports = request->ops->exports;
	struct grant *grant = &request->object.grant;
	struct caller *caller = &request->caller;
	enum fsal_error error =
		exports_admit(exports, caller, handle.data, handle.length, TO_PROBE, grant);

	if (error || use == OPS_TO_LET_GO)
		return error;
	if (caller->flavor == EXPORT_AUTH_NONE && !grant->options.rights[caller->flavor].allowed) {
		if (!grant->options.insecure_locks) {
			counter_add(COUNT_REFUSALS);
			log_limited("refused %s at %s: its lock calls name no user: add "
				    "`insecure_locks`",
				    address_show(caller->address).text, place_path(&grant->place));
			return FSAL_ACCES;
		}
		caller->flavor =
			EXPORT_AUTH_SYS; /* for `ro` and `rw`: no file's rights are asked */
	}
	grant_release(grant);
	return exports_admit(exports, caller, handle.data, handle.length,
			     use == OPS_TO_LOCK_EXCLUSIVE ? TO_CHANGE : TO_READ, grant);
}

enum fsal_error ops_open_to_lock(struct ops_request *request, enum ops_lock_use use)
{
	struct ops_object *object = &request->object;
	enum fsal_error error = open_admitted(request, object);

	if (!error && object->file.attr.type != FSAL_REGULAR)
		error = FSAL_INVAL;
	if (error || object->grant.options.insecure_locks)
		return error;
	if (use != OPS_TO_LOCK_EXCLUSIVE &&
	    fsal_may_open(context_of(request), &object->file, FSAL_READING) == FSAL_OK)
		return FSAL_OK;
	return fsal_may_open(context_of(request), &object->file, FSAL_WRITING);
}
