/* The fixture of the NFSv2 tests: the box tests' fixture, with `root` from MOUNT version 1. */
#pragma once

#include "tests/support/box/box.h"
#include "tests/support/box/filesystems.h"
#include "tests/support/wire/nfs2_calls.h"

#define DISK SRV "/disk"

/* Exports `directory` to this machine with `options` or else all rights, and enters it. */
void serve2(const char *directory, const char *options, const char *const *flags);

/* For the loop index of a test that runs on both transports. */
void use_udp(bool udp);

/* These ask through `client`, assert the status, and give the result. */
#define works(call) expect_status2(call, NFS3_OK, __LINE__)
#define ends_in(error, call) expect_status2(call, NFS3ERR_##error, __LINE__)
struct result2 expect_status2(struct call call, uint32_t status, int line);

/* A name in `root`. */
struct handle look_up(const char *name);

/* Each file's tests. */
void add_file_tests(TCase *tests);
void add_size_tests(TCase *tests);
void add_listing_tests(TCase *tests);
void add_sharing_tests(TCase *tests);
void add_mount_tests(TCase *tests);
