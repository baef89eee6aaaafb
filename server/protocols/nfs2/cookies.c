#include "server/protocols/nfs2/cookies.h"

#include <endian.h>
#include <pthread.h>
#include <xxhash.h>

/* The top bit stays clear, as clients give cookies to programs as signed offsets. */
enum {
	PREFIX_MARK = 1 << 30,
	HASHED_MARK = 1 << 29,
	PREFIX_SHIFT = 63 - 30,
	SLOTS = 16384,
};

static struct {
	pthread_mutex_t lock;
	struct slot {
		uint64_t directory;
		uint64_t position;
	} slots[SLOTS];
} recent = { .lock = PTHREAD_MUTEX_INITIALIZER };

static uint32_t hash_of(uint64_t directory, uint64_t position)
{
	uint64_t bytes = htobe64(position);

	return HASHED_MARK | XXH3_64bits_withSeed(&bytes, sizeof(bytes), directory) % HASHED_MARK;
}

bool nfs2_cookie_is_hash_of(uint32_t cookie, uint64_t directory, uint64_t position)
{
	return cookie == hash_of(directory, position);
}

uint32_t nfs2_cookie_for(uint64_t directory, uint64_t position, uint64_t previous, bool ordered)
{
	uint64_t prefix = position >> PREFIX_SHIFT;

	if (position < HASHED_MARK)
		return (uint32_t)position;
	if (ordered && prefix > previous >> PREFIX_SHIFT && prefix < PREFIX_MARK)
		return PREFIX_MARK | (uint32_t)prefix;

	uint32_t cookie = hash_of(directory, position);

	pthread_mutex_lock(&recent.lock);
	recent.slots[cookie % SLOTS] = (struct slot){ directory, position };
	pthread_mutex_unlock(&recent.lock);
	return cookie;
}

bool nfs2_cookie_position(uint64_t directory, uint32_t cookie, uint64_t *position)
{
	if (cookie < HASHED_MARK || cookie >= PREFIX_MARK) {
		*position = cookie < HASHED_MARK ? cookie
						 : (uint64_t)(cookie - PREFIX_MARK) << PREFIX_SHIFT;
		return true;
	}
	pthread_mutex_lock(&recent.lock);
	struct slot slot = recent.slots[cookie % SLOTS];
	pthread_mutex_unlock(&recent.lock);

	if (slot.directory != directory ||
	    !nfs2_cookie_is_hash_of(cookie, directory, slot.position))
		return false;
	*position = slot.position;
	return true;
}
