/*
 * Cookies of 31 bits for positions of 64. A cookie is of the first of these kinds that serves:
 *
 *	literal	a small position itself
 *	prefix	an ordered position's upper bits, if they tell it from the one before
 *	hashed	a hash of the position, which a table or else a pass over the directory turns back
 *
 * None depends on anything that a restart loses. Any thread may call anything here.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `directory` is any number that tells it from others. `previous` is the position listed before. */
uint32_t nfs2_cookie_for(uint64_t directory, uint64_t position, uint64_t previous, bool ordered);

/* False for a hashed cookie that the table has forgotten. */
bool nfs2_cookie_position(uint64_t directory, uint32_t cookie, uint64_t *position);

/* For finding such a cookie's position again. */
bool nfs2_cookie_is_hash_of(uint32_t cookie, uint64_t directory, uint64_t position);
