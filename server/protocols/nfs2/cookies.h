/*
 * Maps 64-bit directory positions to 31-bit cookies, using the first of these kinds that applies:
 *
 *	literal	a small position itself
 *	prefix	an ordered position's upper bits, if they differ from the previous position's
 *	hashed	a hash of the position, reversed by a table or else by scanning the directory
 *
 * None depends on anything that a restart loses. Any thread may call anything here.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `directory` is any number that identifies it. `previous` is the previous entry's position. */
uint32_t nfs2_cookie_for(uint64_t directory, uint64_t position, uint64_t previous, bool ordered);

/* False for a hashed cookie that the table has forgotten. */
bool nfs2_cookie_position(uint64_t directory, uint32_t cookie, uint64_t *position);

/* Used to find a forgotten cookie's position again, by scanning the directory. */
bool nfs2_cookie_is_hash_of(uint32_t cookie, uint64_t directory, uint64_t position);
