#include "tests/support/state/delegated.h"

/* In 4.0 the daemon first tries the callback port, with CB_NULL. */
static struct open_file open_and_close(struct client4 *self, const char *name, uint32_t access)
{
	struct open_file open =
		nfs4_open(self, root, (struct opening){ .name = name, .access = access });

	nfs4_close(&open);
	if (!self->minor && inbox_has_callback(&self->inbox, &self->rpc))
		take_callback(self, 0);
	return open;
}

struct delegated get_delegation(struct client4 *holder, const char *name, uint32_t access)
{
	struct open_file open;

	wait_until((open = open_and_close(holder, name, access)).result.delegation.type ||
		   holder->minor);
	ck_assert_uint_eq(open.result.delegation.type,
			  access & WRITING ? OPEN_DELEGATE_WRITE : OPEN_DELEGATE_READ);
	return (struct delegated){ holder, open.handle, open.result.delegation.stateid };
}

uint32_t delegation_offered(struct client4 *self, uint32_t access)
{
	return open_and_close(self, "file", access).result.delegation.type;
}

void take_recall(const struct delegated *delegated)
{
	struct callback4 recall = take_callback(delegated->holder, OP_CB_RECALL);

	ck_assert(same_state(recall.stateid, delegated->stateid));
	ck_assert(same_handle(recall.file, delegated->file));
}

void give_back(const struct delegated *delegated)
{
	succeeds4(delegated->holder, op_putfh(delegated->file),
		  op_with_stateid(OP_DELEGRETURN, delegated->stateid));
}
