/* How jemalloc is set up. The sanitizers bring an allocator of their own. */
#include "server/daemon/daemon.h"

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>

#define TEXT_OF(number) #number
#define DECAY_OF(arenas) "arena." TEXT_OF(arenas) ".decay"

/*
 * Memory that is free in one arena is of no use to another. Threads' caches spare the one arena's
 * locks, and are kept small, as workers mostly free what loops have allocated.
 */
const char *malloc_conf = "narenas:1,dirty_decay_ms:1000,tcache_nslots_small_max:16";
#endif

/* By itself, jemalloc gives free pages back only while it is being called. */
void daemon_tend_allocator(void)
{
#ifdef HAVE_JEMALLOC
	mallctl(DECAY_OF(MALLCTL_ARENAS_ALL), NULL, NULL, NULL, 0);
#endif
}
