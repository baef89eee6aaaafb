#include "server/rpc/splice.h"

#include <fcntl.h>
#include <unistd.h>

/* A user whose pipes hold 64 MiB together gets only tiny ones from then on, in any program. */
enum {
	PIPES_MAX = 16
};

static _Atomic unsigned pipes;

bool bypass_open(struct bypass *bypass, uint32_t start, uint32_t length)
{
	int ends[2];

	if (++pipes > PIPES_MAX || pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0) {
		pipes--;
		return false;
	}
	*bypass = (struct bypass){ start, length, ends[0], ends[1] };
	if (fcntl(bypass->into, F_SETPIPE_SZ, length) < 0)
		bypass_close(bypass);
	return bypass->length;
}

void bypass_close(struct bypass *bypass)
{
	if (!bypass->start)
		return;
	close(bypass->from);
	close(bypass->into);
	*bypass = (struct bypass){ 0 };
	pipes--;
}
