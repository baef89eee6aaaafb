/*
 * The fixture of the wire tests. Each test runs in its own namespaces, with umask 0, inside the
 * empty directory that `server` will export. After the test, the daemon must stop cleanly. The
 * daemon's log is printed for each test that failed.
 */
#pragma once

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/wire/basics.h"
#include "tests/support/wire/daemon.h"
#include "tests/support/wire/dialect.h"
#include "tests/support/wire/local.h"
#include "tests/support/wire/mount3.h"
#include "tests/support/wire/sandbox.h"

enum {
	ALICE = 1001, /* each user's group has the same number */
	BOB = 1002,
	STAFF = 2000, /* a group */
	NOBODY = 65534,
	RESERVED_PORT = 700,
	MIB = 1 << 20,
	ALL_RIGHTS = 0x3f, /* of ACCESS */
};

extern struct daemon server;
extern struct client client;
extern struct handle root;

/* For test_suite(): makes the suite and the case that takes its tests. Needs root. */
Suite *wire_suite(const char *name, TCase **tests);

/* Starts `server` (see daemon_start()), connects `client` by TCP as root, and mounts `root`. */
void serve(const char *const *flags);

/* Kills the daemon, starts it with the same flags, and reconnects `client`. */
void crash_and_restart(void);

/* Another client of `server`: fills in the port, unless the route has one. */
struct client dial(struct route route);

/* Makes `client` call as this user, with no further groups. */
void become(uint32_t uid, uint32_t gid);

/*
 * Sends a call through `client` and returns its result. If NFS3ERR_STALE is expected, it sends the
 * call again after NFS3ERR_JUKEBOX, as a real client does: ext4 fails open_by_handle_at() with
 * ENOMEM for the moment in which any other process is reusing the removed file's inode number.
 */
struct result ask_expecting(struct call call, uint32_t status);

/* These call ask_expecting(), assert the status, and return the result. */
#define succeeds(call) expect_status(call, NFS3_OK, #call, __LINE__)
#define fails(call, status) expect_status(call, status, #call, __LINE__)
struct result expect_status(struct call call, uint32_t status, const char *text, int line);

/* Looks up a path from `root`. */
struct handle handle_of(const char *path);

/* local_file() and handle_of(). */
struct handle new_file(const char *path, const char *text, mode_t mode);
struct handle new_directory(const char *path, mode_t mode);

/* READs a small file. */
const char *text_of(struct handle file);

/* Asserts that attributes came, and are what lstat() now says of `path`. */
#define expect_attributes(attributes, path) expect_attributes_at(attributes, path, __LINE__)
void expect_attributes_at(struct attributes attributes, const char *path, int line);

/* The same for both halves of a change; `before` is from local_status(). */
#define expect_change(change, before, path) expect_change_at(change, before, path, __LINE__)
void expect_change_at(struct change change, struct stat before, const char *path, int line);
