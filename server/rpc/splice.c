#include "server/rpc/splice.h"

#include <fcntl.h>
#include <unistd.h>

/* Once a user's pipes total 64 MiB, Linux gives all of that user's new pipes a tiny buffer. */
enum {
	PIPES_MAX = 16
};

static _Atomic unsigned pipes;

bool rpc_splice_open(struct rpc_splice *splice, uint32_t start, uint32_t length)
{
	int ends[2];

	if (++pipes > PIPES_MAX || pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0) {
		pipes--;
		return false;
	}
	*splice = (struct rpc_splice){ start, length, ends[0], ends[1] };
	if (fcntl(splice->into, F_SETPIPE_SZ, length) < 0)
		rpc_splice_close(splice);
	return splice->length;
}

void rpc_splice_close(struct rpc_splice *splice)
{
	if (!splice->start)
		return;
	close(splice->from);
	close(splice->into);
	*splice = (struct rpc_splice){ 0 };
	pipes--;
}
