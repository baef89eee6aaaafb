#include "tests/support/wire/dialect.h"

#include "tests/support/wire/translation.h"
#include "tests/support/wire/wire.h"

static enum dialect spoken;

void speak(enum dialect dialect)
{
	spoken = dialect;
}

int speak_for_case(int index, int cases)
{
	static const enum dialect dialects[IN_BOTH_VERSIONS(1)] = { VERSION_3, VERSION_4_0,
								    VERSION_4_2 };

	speak(dialects[index / cases]);
	return index % cases;
}

bool speaks_version4(void)
{
	return spoken != VERSION_3;
}

static bool is_still_known(struct client4 *self)
{
	struct ops renewal =
		self->minor ? (struct ops){ 0 } : OPS(op_with_client(OP_RENEW, self->id));

	return self->id && nfs4_ask(self, renewal).status == NFS4_OK;
}

/* It is not in kept memory, as it may have to register between a keep_mark() and its release. */
struct client4 *client_as_version4(void)
{
	static struct client4 self;
	static pid_t registered_with;

	self.rpc = client;
	if (registered_with != server.pid && !is_still_known(&self))
		self = *nfs4_start(client, spoken - VERSION_4_0, "fixture");
	registered_with = server.pid;
	self.slot.uncached = true; /* or a long READ would not fit */
	return &self;
}

struct result ask_once(struct call call)
{
	return speaks_version4() ? nfs4_ask_translated(client_as_version4(), call)
				 : nfs3_ask(&client, call);
}
