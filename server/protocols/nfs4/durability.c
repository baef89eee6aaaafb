/* Syncs that wait until the reply has been saved. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/protocols/nfs4/compound.h"

enum {
	UNSYNCED_MAX = 4 /* more than any real client's COMPOUND changes */
};

struct unsynced {
	unsigned count;
	struct {
		struct ops_object object;
		struct result_mark changed_by;
	} items[UNSYNCED_MAX];
};

uint32_t nfs4_sync(struct compound *compound, struct ops_object *object)
{
	struct unsynced *unsynced = compound->unsynced;

	if (!object->needs_sync || compound->rpc->plan.kind != RPC_CHANGES_NAMES ||
	    (unsynced && unsynced->count == UNSYNCED_MAX))
		return nfs4_status(ops_sync(&compound->request, object));
	if (!unsynced) {
		unsynced = compound->unsynced = must_malloc(sizeof(*unsynced));
		unsynced->count = 0;
	}

	/* The list takes the held file. The caller goes on with a copy, which finds it again. */
	struct ops_object *kept = &unsynced->items[unsynced->count].object;

	*kept = *object;
	ops_object_copy(object, kept);
	unsynced->items[unsynced->count++].changed_by = compound->running;
	return NFS4_OK;
}

uint32_t nfs4_finish_syncs(struct compound *compound, struct result_mark *failed)
{
	struct unsynced *unsynced = compound->unsynced;
	enum fsal_error error = FSAL_OK;

	for (unsigned i = 0; i < unsynced->count; i++) {
		if (!error) {
			error = ops_sync(&compound->request, &unsynced->items[i].object);
			*failed = unsynced->items[i].changed_by;
		}
		ops_object_release(&unsynced->items[i].object);
	}
	free(unsynced);
	compound->unsynced = NULL;
	return nfs4_status(error);
}
