/* A live state in a scratch directory, with records whose every byte can be checked. */
#pragma once

#include "server/base/store.h"
#include "tests/support/unit/common.h"

#define BOOT "one boot"
#define STORE_PATH "state/" STATE_LIVE_FILE

enum {
	MARK = 7,
	KEYS = 16,
};

extern struct state_dir directory;
extern struct store *store;

/* Where each key's record is. */
extern struct store_ref refs[KEYS];

/* The version of each key's record that restore() found, or 0. */
extern uint32_t found[KEYS];

/* A case whose tests start with an empty store that has MARK. */
TCase *store_case(Suite *suite, const char *name);

/* The filler's bytes follow from the key and the version, which is also the record's first word. */
void put(uint32_t key, uint32_t version, uint32_t filler_length);

/* Asserts that each record is whole and that no key has two. Returns their number. */
unsigned restore(void);

/* Frees the store, which changes nothing in its file, opens it again, and calls restore(). */
unsigned reopen(const char *boot_id, uint32_t mark);

void add_store_damage_tests(Suite *suite);
void add_store_kill_tests(Suite *suite);
