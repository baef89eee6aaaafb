/* A COMPOUND is traced as one of its operations: the one that fails, or else the one that matters.
 */
#include <string.h>

#include "server/base/memory.h"
#include "server/protocols/common/status_names.h"
#include "server/protocols/nfs4/operations.h"

static unsigned weight_of(uint32_t operation)
{
	switch (operation) {
	case OP_SEQUENCE:
	case OP_PUTFH:
	case OP_PUTPUBFH:
	case OP_PUTROOTFH:
	case OP_GETFH:
	case OP_SAVEFH:
	case OP_RESTOREFH:
		return 0;
	case OP_GETATTR:
		return 1;
	case OP_ACCESS:
		return 2;
	default:
		return nfs4_operations[operation].flags & CHANGES ? 4 : 3;
	}
}

void nfs4_trace_operation(struct compound *compound, uint32_t operation, uint32_t status)
{
	struct traced_call *traced = compound->rpc->traced;
	unsigned weight = weight_of(operation);

	if (status || traced->has_name || weight >= compound->traced_weight) {
		compound->traced_weight = weight;
		traced->operation = nfs4_operations[operation].name;
		if (compound->current.pseudo_path && !traced->has_name)
			traced_call_set_path(traced, must_strdup(compound->current.pseudo_path));
		else
			ops_trace_object(traced, &compound->current.object);
	}
	traced->has_name = false;
}

void nfs4_trace_outcome(const struct compound *compound, uint32_t status)
{
	static const char *const protocols[] = { "nfs4.0", "nfs4.1", "nfs4.2" };
	struct traced_call *traced = compound->rpc->traced;

	if (compound->minor_version < COUNT_OF(protocols))
		traced->protocol = protocols[compound->minor_version];
	traced->error = nfs_status_name(status, NFS4_VERSION);
	traced->is_retry = compound->is_answered;
}

bool nfs4_has_operation(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(nfs4_operations); i++)
		if (nfs4_operations[i].name && strcasecmp(nfs4_operations[i].name, name) == 0)
			return true;
	return false;
}
