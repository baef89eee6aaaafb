/*
 * The fixture of the box tests, which need a machine's files: the wire tests' fixture, plus a
 * private /etc in which names are looked up in files only. A test starts in /run/srv, an empty
 * directory that everyone may write to.
 */
#pragma once

#include "tests/support/wire/wire.h"

#define SRV "/run/srv"

/* An exports entry that gives localhost full access. */
#define OPEN " localhost(rw,no_root_squash,insecure)\n"

/* For test_suite(), in place of wire_suite(). */
Suite *box_suite(const char *name, TCase **tests);

void write_exports(const char *text);

/* Writes /etc/exports, starts `server`, and connects `client` from 127.0.0.1. */
void serve_exports(const char *text, const char *const *flags);

/* Writes /etc/exports, and asserts that `shardnfsctl reload` takes it. */
void reload_with(const char *text);

/* Starts the stopped `server` as it last ran, and reconnects `client`. */
void start_again(void);

/* Connects `client` anew, from a port that is not reserved. */
void call_from(const char *address);

/* Mounts `path` as `root`, and makes it the working directory. */
void enter(const char *path);

/* Makes directories that everyone may write to. */
void make_directories(const char *const *paths);

struct attributes attributes_of(struct handle file);

/* CREATEs a file that everyone may write to. */
struct handle create(struct handle directory, const char *name);

/* Asserts who owns a file that `client` makes in `root`. */
#define expect_acting_as(uid, gid) expect_acting_as_at(uid, gid, __LINE__)
void expect_acting_as_at(uid_t uid, gid_t gid, int line);

/* The names in a small directory but "." and "..", sorted, each followed by a space. */
const char *names_in(struct handle directory);

#define expect_mount(path, answer) ck_assert_uint_eq(mount3_try(&client, path).status, answer)

#define expect_in(text, part) expect_in_at(text, part, __LINE__)
void expect_in_at(const char *text, const char *part, int line);

int times_logged(const char *part);

#define expect_logged_once(part) \
	require(times_logged(part) == 1, "logged %d times: %s", times_logged(part), part)
