/* The command line of shardnfsctl, as its commands get it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	WORDS_MAX = 11
};

struct invocation {
	const char *state_dir;
	const char *words[WORDS_MAX]; /* the command, and its arguments */
	size_t word_count;
	bool json;
	bool save;
	bool write;
	bool exit_code;
	const char *user;
};

/* Parses that word into *seconds, if it was given. Logs why and returns false if it is invalid. */
bool invocation_seconds(const struct invocation *invocation, size_t word, double *seconds);
