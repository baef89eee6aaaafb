#pragma once

#include "tests/support/box/box.h"
#include "tests/support/box/filesystems.h"
#include "tests/support/box/privilege.h"

#define DISK SRV "/disk"

/* A loop over both kinds of handle: AS_ROOT uses the kernel's, and AS_USER uses the handle map. */
enum {
	BOTH_HANDLE_KINDS = AS_USER + 1
};

/* Exports DISK to this machine, and enters it. */
void serve_disk(enum privilege privilege);

/* Mount a small tmpfs on the state directory first. */
void fill_state_disk(void);

/* Tries each kind of change in a directory that has a "file". */
void expect_no_change_in(struct handle directory, uint32_t status);

/* Walks `root`, and asserts that it has `count` files, each with an fsid and id of its own. */
void expect_distinct_files(int count);

void add_confinement_tests(TCase *tests);
void add_every_filesystem_tests(TCase *tests);
void add_hung_tests(TCase *tests);
void add_late_tests(TCase *tests);
void add_listing_tests(TCase *tests);
void add_map_tests(TCase *tests);
void add_numbering_tests(TCase *tests);
void add_one_filesystem_tests(TCase *tests);
void add_quirk_tests(TCase *tests);
void add_submount_tests(TCase *tests);
void add_unprivileged_tests(TCase *tests);
