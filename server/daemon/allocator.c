/* How jemalloc is set up. The sanitizers bring an allocator of their own. */
#include "server/daemon/daemon.h"

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>

#define TEXT_OF(number) #number
#define DECAY_OF(arenas) "arena." TEXT_OF(arenas) ".decay"

/*
 * There is one arena, because memory that is free in one cannot be used by another. Thread caches
 * reduce the contention on it. They are small, since workers mostly free what loops have allocated.
 */
const char *malloc_conf = "narenas:1,dirty_decay_ms:1000,tcache_nslots_small_max:16";
#endif

/* jemalloc returns free pages to the kernel only when it is called, so an idle daemon calls it. */
void daemon_tick_allocator(void)
{
#ifdef HAVE_JEMALLOC
	mallctl(DECAY_OF(MALLCTL_ARENAS_ALL), NULL, NULL, NULL, 0);
#endif
}
