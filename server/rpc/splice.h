/*
 * A part of a reply whose bytes wait in a pipe, and not in the reply's memory. The kernel moves
 * cached pages from a file into a pipe and on to a socket without copying them. What is in the pipe
 * stays there whatever becomes of the file, so a reply is always as long as its record mark says.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeros when it is not in use. */
struct rpc_splice {
	uint32_t start; /* in the reply */
	uint32_t length;
	int from;
	int into; /* does not block, and has room for the length that was asked */
};

/* False if no pipe can be had, and then the bytes must be copied. */
bool rpc_splice_open(struct rpc_splice *splice, uint32_t start, uint32_t length);
void rpc_splice_close(struct rpc_splice *splice);
