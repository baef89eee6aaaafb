#include "server/ops/once.h"

#include "server/base/counters.h"
#include "server/base/log.h"

enum verdict once_found_unmade(const struct ops_request *request, enum intent_step step)
{
	intent_advance(request->intent, step, STEP_NOT_BEGUN);
	return request->intent->has_begun ? VERDICT_MAKE_IT : VERDICT_LEAVE_IT;
}

enum verdict once_found_made(const struct ops_request *request, enum intent_step step)
{
	intent_advance(request->intent, step, STEP_DONE);
	return VERDICT_MADE;
}

void once_count_conflict(const struct ops_request *request, const struct ops_object *object)
{
	counter_add(COUNT_SETTLING_CONFLICTS);
	log_warning("a call by %s in %s was cut off by the restart, and something else has changed "
		    "the same file since: that change stays",
		    address_show(request->caller.address).text, handles_path_of(&object->location));
}

enum verdict once_found_conflict(const struct ops_request *request, enum intent_step step,
				 const struct ops_object *object, enum verdict verdict)
{
	once_count_conflict(request, object);
	request->intent->has_begun = true;
	return verdict == VERDICT_MADE ? once_found_made(request, step) : verdict;
}
