/*
 * Nor could an input guess the ids of NFSv4, so they are taken from the replies. A field that
 *begins with '@', one of these letters, a peer's digit and '.' gives way to the latest id of that
 *kind that the peer has got. With the capital letter, it gives way to the one before.
 *
 *	c	the client id
 *	v	the verifier that confirms it
 *	s	the session id
 *	n	the sequence number that follows the one last accepted
 *	o l d	the stateid of an open, of locks, or of a delegation
 */
#pragma once

#include "tests/fuzz/target.h"

enum {
	PEERS = 4
};

/* Reads the result of a COMPOUND, as far as it knows the operations. */
void nfs4_ids_learn(unsigned peer, struct input result);

void nfs4_ids_fill(uint8_t *bytes, size_t size);
void nfs4_ids_forget(void);
