/* What one client does in its own directory. Each part keeps a model, and checks every answer. */
#pragma once

#include "tests/soak/connection.h"
#include "tests/support/wire/nfs2_calls.h"

#define DATA_FILE "data"

struct mount {
	bool version2;
	bool version4; /* it is given the calls of version 3 */
	bool is_hurried; /* see clients_start() */
	uint32_t transfer_max; /* a power of two */
	struct handle directory;
};

struct answer work_try(struct call call, enum effect effect);

/* The few results that all versions have. Reports any error. */
struct result work_ask(struct call call, enum effect effect);

/* Writes, truncates and reads one file. */
void data_begin(const struct mount *mount, struct handle file);
void data_step(void);
void data_check_all(void);

/* Makes, links, renames, removes and lists names. Returns the file that links are made to. */
struct handle names_begin(const struct mount *mount);
void names_step(void);
void names_check_all(void);
