/* Detects overlapping changes to a file. Files that share a counter only cause false overlaps. */
#include "server/state/internal.h"

#define ONE_BEGUN (UINT64_C(1) << 32)

struct state_change state_begin_change(struct state *state, const struct fsal_file *file)
{
	_Atomic uint64_t *counter = &state->changes[file->attr.fileid % CHANGE_COUNTERS];
	uint64_t earlier = atomic_fetch_add(counter, ONE_BEGUN + 1);

	return (struct state_change){ counter, earlier + ONE_BEGUN + 1, earlier % ONE_BEGUN == 0 };
}

bool state_end_change(const struct state_change *change)
{
	return atomic_fetch_sub(change->counter, 1) == change->expected && change->began_alone;
}
