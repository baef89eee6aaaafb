#pragma once

#include "tests/support/box/box.h"
#include "tests/support/box/filesystems.h"
#include "tests/support/box/privilege.h"
#include "tests/support/wire/nfs4.h"

#define DISK SRV "/disk"

enum {
	MINOR_VERSIONS = 3
};

/* The client of version 4. The fixture's `client` goes on speaking version 3. */
extern struct client4 *nfs;

/* Another one, with a name of its own. */
struct client4 *client_at(const char *address, uint32_t minor);

/* serve_exports(), and connects `nfs` from 127.0.0.1. */
void serve_to(uint32_t minor, const char *exports);

/* Exports the directory with all rights, and makes it `root` and the working directory. */
void serve_directory(uint32_t minor, const char *path);

/* The same for a new filesystem on DISK. */
void serve_new(uint32_t minor, enum filesystem type);

/* Kills or stops the daemon, starts it, and gives `nfs` a new client id. */
void restart(bool kill);

/* Makes `nfs` call as this user, in the group of the same number. */
void act_as(uint32_t uid);

/* Looks a path up from `root`. */
struct handle find(const char *path);

struct value4 attribute_of(struct handle file, int number);
struct handle parent_of(struct handle directory);

/* The names in a small directory, sorted, each followed by a space. */
const char *listing_of(struct client4 *self, struct handle directory);

/* The same for a list that READDIR or LISTXATTRS gave. */
const char *sorted_names(const struct name4 *entries);

/* READs a small file without opening it. */
const char *contents_of(struct handle file);

struct op op_set(struct attributes4 attributes);

/* Asserts the status of PUTFH and one operation, and gives the latter's result. */
#define succeeds_on(file, op) ({ *succeeds4(nfs, op_putfh(file), op).last; })
#define fails_on(file, op, status) fails4(nfs, status, op_putfh(file), op)

#define expect_same(one, other) ck_assert(same_handle(one, other))

void add_acl_tests(TCase *tests);
void add_attribute_tests(TCase *tests);
void add_change_tests(TCase *tests);
void add_copy_tests(TCase *tests);
void add_crossing_tests(TCase *tests);
void add_hole_tests(TCase *tests);
void add_listing_tests(TCase *tests);
void add_option_tests(TCase *tests);
void add_pseudo_tests(TCase *tests);
void add_refusal_tests(TCase *tests);
void add_xattr_tests(TCase *tests);
