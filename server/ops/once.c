#include "server/ops/once.h"

#include <assert.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/log.h"

enum {
	PAUSE_US = 100 * 1000,
	PAUSES_MAX = 6000,
};

static_assert(sizeof(struct file_note) == 56, "the format is fixed");

uint64_t once_in_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

struct file_note once_note_of(const struct fsal_attr *attr)
{
	return (struct file_note){ attr->fileid,
				   attr->size,
				   once_in_ns(attr->atime),
				   once_in_ns(attr->mtime),
				   once_in_ns(attr->ctime),
				   attr->mode,
				   attr->uid,
				   attr->gid,
				   0 };
}

/* The ctime alone would miss a change within one tick of the clock. */
bool once_is_unchanged(const struct file_note *before, const struct file_note *now)
{
	return before->fileid == now->fileid && before->ctime == now->ctime &&
	       before->mtime == now->mtime && before->size == now->size &&
	       before->mode == now->mode && before->uid == now->uid && before->gid == now->gid;
}

bool once_waits_out(const struct ops_request *request, enum fsal_error error)
{
	if (error != FSAL_TRY_LATER || !intent_is_settling(request->intent) ||
	    request->intent->pauses == PAUSES_MAX)
		return false;
	request->intent->pauses++;
	usleep(PAUSE_US);
	return true;
}

enum verdict once_found_unknown(const struct ops_request *request, const struct ops_object *object)
{
	counter_add(COUNT_SETTLING_CONFLICTS);
	log_warning("a call by %s in %s was cut off by the restart, and the files do not show "
		    "whether it has run: it fails, and changes nothing more",
		    address_show(request->caller.address).text, handles_path_of(&object->location));
	request->intent->has_begun = true;
	return VERDICT_UNKNOWN;
}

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
